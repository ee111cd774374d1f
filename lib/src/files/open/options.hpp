#pragma once

#include <bigfft/files.hpp>

#include "operations/description.hpp"

// Checks that need no file. They throw InvalidArgument.
namespace bigfft::detail {

void refuse_if(bool wrong, const char* message);
void check_options(const FileJob& job, const FileOperation& operation, const Description& description);
/// For the name of an output's dataset.
void check_dataset_name(const std::string& dataset);

}  // namespace bigfft::detail
