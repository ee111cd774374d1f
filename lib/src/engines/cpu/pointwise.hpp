#pragma once

#include "geometry/view.hpp"
#include "job/job.hpp"

// Pointwise steps on tiles in host memory. They are fastest if the last axis is contiguous.
namespace bigfft::detail {

/// `result` may be one of the inputs. An input that the formula does not have is ignored.
void apply_formula(const Pointwise& step, const View& result, const View& first, const View& second);

/// With one input, `second` is `first`.
void apply_reduction(const Reduce& step, const View& first, const View& second, double* sums);

}  // namespace bigfft::detail
