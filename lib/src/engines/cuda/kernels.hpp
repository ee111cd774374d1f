#pragma once

#include <cuda_runtime_api.h>

#include "geometry/axis_map.hpp"
#include "schedule/frequency.hpp"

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
  bool aligned = false;  ///< Complex values can be moved whole.
  GpuLoop loops[max_rank + 1]{};
  int depth = 2;
  int mapped_loop = -1;
  AxisMap map{};
  double scale = 1;
};

/// A tile of the spectrum as whole, contiguous lines. Loop 0 runs along a line; `to` is the tile and `from`
/// the kernel's spectrum.
struct SpectrumLines {
  std::byte* data = nullptr;
  const std::byte* kernel = nullptr;
  GpuLoop loops[max_rank]{};
  Index first[max_rank]{};
  FrequencyAxis frequencies[max_rank]{};
  int depth = 1;
  Index lines = 1;
};

template <class Real>
struct Kernels {
  /// CUDA would otherwise allocate for each kernel at its first launch.
  static cudaError_t load();
  static cudaError_t remap(const Remap& remap, cudaStream_t stream);
  static cudaError_t multiply_by_gain(const SpectrumLines& tile, const Gain& gain, cudaStream_t stream);
  static cudaError_t multiply_by_kernel(const SpectrumLines& tile, cudaStream_t stream);
  static cudaError_t sum_in_shells(const SpectrumLines& tile, const Binning& binning, double* sums,
                                   cudaStream_t stream);
};

}  // namespace bigfft::detail
