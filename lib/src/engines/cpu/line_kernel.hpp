#pragma once

#include <functional>
#include <span>

#include "geometry/view.hpp"
#include "job/job.hpp"

namespace bigfft::detail {

/// Transforms all lines of a tile. `maps` is the step as it applies to this tile. `from` and `to` may be the
/// same memory if their lines start at the same addresses. A side has several pieces only as
/// `LineTransform::takes_pieces` allows.
using LineKernel = std::function<void(const Transform& maps, std::span<const View> from,
                                      std::span<const View> to, std::byte* buffer)>;

}  // namespace bigfft::detail
