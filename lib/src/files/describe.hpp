#pragma once

#include <bigfft/files.hpp>

namespace bigfft::detail {

/// `bigfft::list_arrays`
std::vector<ArrayInfo> describe_arrays(const FileJob& job);

}  // namespace bigfft::detail
