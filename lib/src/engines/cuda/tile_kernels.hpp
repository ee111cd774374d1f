#pragma once

#include <cuda_runtime_api.h>

#include "geometry/view.hpp"
#include "schedule/steps.hpp"

// Queues the kernels for views of device memory.
namespace bigfft::detail {

void load_kernels();

/// Copies between any two layouts, or scales a view in place. The shapes are equal but along `axis`, if
/// there is one, where `map` applies.
void remap(const View& from, const View& to, cudaStream_t stream, double scale = 1, int axis = -1,
           const AxisMap& map = {});

/// Applies the steps' middle to a tile that is contiguous along its last forward axis, as `kernel` is.
void apply_middle(const Steps& steps, const View& spectrum, const View& kernel, double* sums,
                  cudaStream_t stream);

}  // namespace bigfft::detail
