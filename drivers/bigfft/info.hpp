#pragma once

#include <bigfft/files.hpp>

// What `bigfft info` prints.
namespace bigfft::command {

/// A line for each array.
std::string info_text(const std::vector<ArrayInfo>& arrays);
std::string info_json(const FileJob& job, const std::vector<ArrayInfo>& arrays);

}  // namespace bigfft::command
