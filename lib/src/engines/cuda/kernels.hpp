#pragma once

#include <cuda_runtime_api.h>

#include "geometry/axis_map.hpp"
#include "job/trig.hpp"

// The GPU's side of the steps. Arguments are plain data, so that nvcc sees little of the library.
namespace bigfft::detail {

struct GpuLoop {
  Index count = 1;
  Index from_stride = 0;  ///< In bytes.
  Index to_stride = 0;
};

/// to = scale * from, value by value. Threads spread over loops 0 and 1, which should be the fastest of
/// the destination and of the source.
struct Remap {
  const std::byte* from = nullptr;
  std::byte* to = nullptr;
  bool from_complex = true;  ///< A real value gets an imaginary part of 0; a complex one may lose its own.
  bool to_complex = true;
  Type integers = Type::float32;  ///< The type of the side that holds integers, if one does.
  /// Set if that is the destination. The values that are clipped are added to the first of its two numbers,
  /// and those that are not finite to the second.
  Index* misfits = nullptr;
  bool aligned = false;  ///< Complex values can be moved whole.
  GpuLoop loops[max_job_rank + 1]{};
  int depth = 2;
  int mapped_loop = -1;
  AxisMap map{};
  double scale = 1;
};

/// Complex values, of which each becomes the mean of itself and the conjugate of its mirror image.
struct Mirror {
  std::byte* data = nullptr;
  GpuLoop loops[max_job_rank]{};
  unsigned mirrored = 0;  ///< Bit i is set if loop i runs over the modes of a transform.
  int depth = 0;
  Index count = 1;
};

template <class Real>
struct Kernels {
  /// CUDA would otherwise allocate for each kernel at its first launch.
  static cudaError_t load();
  static cudaError_t remap(const Remap& remap, cudaStream_t stream);
  /// `remap` is of real numbers, and its mapped loop runs along the lines with a map that changes nothing.
  static cudaError_t mix(const Remap& remap, const TrigRule& rule, bool into_fft, cudaStream_t stream);
  static cudaError_t make_hermitian(const Mirror& mirror, cudaStream_t stream);
};

}  // namespace bigfft::detail
