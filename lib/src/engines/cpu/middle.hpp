#pragma once

#include "geometry/view.hpp"
#include "schedule/steps.hpp"

namespace bigfft::detail {

/// Applies the steps' middle to a tile whose last axis is contiguous. It uses `kernel` for a Product and
/// `sums` for a Binning.
void apply_middle(const Steps& steps, const View& spectrum, const View& kernel, double* sums);

}  // namespace bigfft::detail
