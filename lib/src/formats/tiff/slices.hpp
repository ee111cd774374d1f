#pragma once

#include <filesystem>
#include "formats/metadata.hpp"

// Which files a folder or a pattern stands for, and how their names arrange them.
namespace bigfft::detail::formats::tiff {

struct Slices {
  std::vector<std::string> files{};  ///< In C order.
  Shape shape{};
  std::vector<Axis> axes{};  ///< Named only where the files' names say what they count.
  /// Whether every counter goes up by one, so that a file's step in depth is the stack's.
  bool are_consecutive = true;
  std::vector<std::string> warnings{};
};

/// Refuses a folder with a gap in its numbers or a stray file. A pattern is the user's own choice of files,
/// so there those draw a warning.
Slices slices_of(const std::filesystem::path& folder_or_pattern);

}  // namespace bigfft::detail::formats::tiff
