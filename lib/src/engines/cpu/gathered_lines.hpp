#pragma once

#include "engines/cpu/line_kernel.hpp"

namespace bigfft::detail {

/// Gathers a few neighbours into a buffer that stays in cache, where FFTW sees each line contiguous and out
/// of place: its fastest case, and one that needs no measuring.
LineKernel make_gathered_lines(const Transform& step, Type type, const Shape& tile);
Index gather_buffer_bytes(const Transform& step, Type type, const Shape& tile);

}  // namespace bigfft::detail
