#pragma once

#include <bigfft/files.hpp>

namespace bigfft::detail {

/// Throws InvalidArgument for options that are wrong, inapplicable or contradictory whatever the input holds.
void check_options(const FileJob& job, const FileOperation& operation);

/// "fft", "ifft", "convolve": the word in a default output's name.
const char* operation_name(const FileOperation& operation);

/// Throws InvalidArgument unless `dataset` can name the array of a new file.
void check_dataset_name(const std::string& dataset);

}  // namespace bigfft::detail
