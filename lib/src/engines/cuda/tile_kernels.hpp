#pragma once

#include <cuda_runtime_api.h>

#include "geometry/view.hpp"
#include "job/job.hpp"

// Queues the kernels for views of device memory.
namespace bigfft::detail {

void load_kernels();

/// Copies between any two layouts, or scales a view in place. The shapes are equal but along `axis`, if
/// there is one, where `map` applies. Integers are only widened, with no scale or map.
void remap(const View& from, const View& to, cudaStream_t stream, double scale = 1, int axis = -1,
           const AxisMap& map = {});

/// As `copy` does on the host. Adds to two numbers on the card: the values that are clipped, and those that
/// are not finite.
void round_to_integers(const View& from, const View& to, Index* misfits, cudaStream_t stream);

/// Before a real inverse of `length` along `axis`, and along `others` with it: makes the values at zero and
/// at the Nyquist frequency Hermitian. NumPy ignores the rest of them, and cuFFT does not.
void make_ends_hermitian(const View& spectrum, int axis, Index length, AxisSet others, cudaStream_t stream);

/// One side of a cosine or sine transform along `axis`, between real views that do not overlap.
void queue_mix(const View& from, const View& to, int axis, const TrigRule& rule, bool into_fft,
               cudaStream_t stream);

}  // namespace bigfft::detail
