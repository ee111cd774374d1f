#pragma once

#include <bigfft/files.hpp>

namespace bigfft::detail {

/// Throws InvalidArgument for options that are wrong, inapplicable or contradictory whatever the input holds.
void check_options(const FileJob& job, const FileOperation& operation);

/// "fft", "ifft", "convolve": the word in a default output's name.
const char* operation_name(const FileOperation& operation);

/// The job's output, or its default. Empty if there is neither an input nor an output.
std::filesystem::path output_path(const FileJob& job, const FileOperation& operation);

}  // namespace bigfft::detail
