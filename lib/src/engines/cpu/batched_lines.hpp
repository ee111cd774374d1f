#pragma once

#include <functional>
#include <span>

#include "geometry/view.hpp"
#include "job/job.hpp"

namespace bigfft::detail {

/// Transforms short lines several at a time, one in each lane of a vector, straight from where they lie. FFTW
/// would need each copied to a buffer and back, which takes as long as the transform. A side has
/// several pieces only as `LineTransform::takes_pieces` allows.
using BatchedLines =
    std::function<void(const Transform& maps, std::span<const View> from, std::span<const View> to)>;

/// Empty if the step, or this processor, is one for FFTW. That never depends on the tile, nor does any bit of
/// the result.
BatchedLines make_batched_lines(const Transform& step, Type type);

}  // namespace bigfft::detail
