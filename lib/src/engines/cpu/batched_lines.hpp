#pragma once

#include "engines/cpu/line_kernel.hpp"

namespace bigfft::detail {

/// Transforms lines several at a time, one in each lane of a vector, straight from where they lie. FFTW
/// would need each copied to a buffer and back, which takes as long as the transform.
/// Empty if the step, or this processor, is one for FFTW. That never depends on the tile, nor does any bit of
/// the result.
LineKernel make_batched_lines(const Transform& step, Type type);
/// What that kernel needs of a lane's line buffer, on any processor.
Index batch_buffer_bytes(const Transform& step);

}  // namespace bigfft::detail
