#pragma once

#include "formats/stored_array.hpp"

// Values with no description but the user's.
namespace bigfft::detail::formats::raw {

struct Description {
  std::string type{};  ///< As NumPy spells it.
  Shape shape{};
  Index offset = 0;
};

/// Throws InvalidArgument unless the values end just where the file does.
std::unique_ptr<ArrayFile> open(const std::filesystem::path& path, const Description& description);

}  // namespace bigfft::detail::formats::raw
