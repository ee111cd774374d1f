#pragma once

#include "formats/output_array.hpp"

namespace bigfft::detail::formats {

/// A kind of file. Each has a folder here, and a row in the table of format.cpp.
struct Format {
  const char* name = "";
  /// From the first bytes of a file, of which there may be few. For a folder there are none.
  bool (*recognises)(const std::filesystem::path& path, std::string_view start) = nullptr;
  std::unique_ptr<ArrayFile> (*open)(const std::filesystem::path& path) = nullptr;

  /// Of the outputs that it writes, in lower case, with the usual one first.
  std::vector<std::string> extensions{};
  /// Throws InvalidArgument if the format cannot hold the array.
  std::unique_ptr<OutputArray> (*describe_output)(OutputDescription,
                                                  std::vector<std::string>& warnings) = nullptr;
  bool names_arrays = false;
  bool is_kept_by_default = false;  ///< For a field that is made from such a file.
};

/// Tells the format from the content. Throws InvalidArgument if there is no such file, or no such format.
const Format& format_of(const std::filesystem::path& input);
/// Tells the format from the extension. It is HDF5 unless that says otherwise.
const Format& format_for(const std::filesystem::path& output);

}  // namespace bigfft::detail::formats
