#pragma once

#include "engines/cpu/line_kernel.hpp"

// Cosine and sine transforms on the CPU. FFTW's own take several times as long unless they are measured.
namespace bigfft::detail {

/// `type` and `tile` are those of the largest view that it will get.
LineKernel make_trig_transform(const Transform& step, Type type, const Shape& tile);
Index trig_buffer_bytes(const Transform& step, Type type, const Shape& tile);
/// What it holds itself, once for all lanes.
Index trig_table_bytes(const Transform& step);

}  // namespace bigfft::detail
