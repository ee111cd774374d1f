#pragma once

#include <bigfft/files.hpp>

#include "formats/format.hpp"

namespace bigfft::detail {

/// Beside the input and named after it, with `suffix` before the extension. `format` is the input's.
std::filesystem::path default_output_path(const std::filesystem::path& given, const std::string& suffix,
                                          const formats::Format* format, bool is_table);

/// A shell completes the name of a folder with a slash.
std::filesystem::path without_last_slash(const std::filesystem::path& path);

/// Chooses the format by the output's path. An empty name means the default. `output` has the numbers that
/// are computed, which `type` may replace. Throws InvalidArgument if the format cannot hold the result.
std::unique_ptr<formats::OutputArray> describe_output(formats::OutputDescription output,
                                                      const std::string& type,
                                                      std::vector<std::string>& warnings);

/// Throws InvalidArgument if the extension promises another format than CSV.
void check_table_name(const std::filesystem::path& output);

}  // namespace bigfft::detail
