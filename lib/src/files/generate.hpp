#pragma once

#include <bigfft/files.hpp>

namespace bigfft::detail {

/// `bigfft::generate`
void write_test_volume(const TestVolume& volume, const Options& options, const Monitor& monitor);

}  // namespace bigfft::detail
