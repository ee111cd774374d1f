#pragma once

#include <bigfft/files.hpp>

#include "formats/format.hpp"

namespace bigfft::detail {

/// The job's output, or its default for an input of `format`. Empty if there is neither an input nor an
/// output.
std::filesystem::path output_path(const FileJob& job, const FileOperation& operation,
                                  const formats::Format* format);

/// A shell completes the name of a folder with a slash.
std::filesystem::path without_last_slash(const std::filesystem::path& path);

/// Chooses the format by the output's name. `output` has the numbers that are computed, which `type` may
/// replace. Throws InvalidArgument if the format cannot hold the result.
std::unique_ptr<formats::OutputArray> describe_output(formats::OutputDescription output,
                                                      const std::string& type,
                                                      std::vector<std::string>& warnings);

}  // namespace bigfft::detail
