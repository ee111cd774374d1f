#pragma once

#include "formats/stored_array.hpp"

namespace bigfft::detail::formats {

/// A kind of file. Each has a folder here, and a row in the table of format.cpp.
struct Format {
  const char* name = "";
  /// From the first bytes of a file, of which there may be few. For a folder there are none.
  bool (*recognises)(const std::filesystem::path& path, std::string_view start) = nullptr;
  std::unique_ptr<ArrayFile> (*open)(const std::filesystem::path& path) = nullptr;
};

extern const Format hdf5_format;

/// Tells the format from the content. Throws InvalidArgument if there is no such file, or no such format.
const Format& format_of(const std::filesystem::path& input);

}  // namespace bigfft::detail::formats
