#include <cuda_runtime.h>
#include <device_launch_parameters.h>

#include <algorithm>
#include <array>

#include "engines/cuda/kernels.hpp"

namespace bigfft::detail {
namespace {

constexpr unsigned block_threads = 256;
constexpr unsigned rows_per_thread = 4;
/// Shells that a block sums in shared memory before it adds them to the total.
constexpr Index block_shells = 2048;

template <class Real>
struct alignas(2 * sizeof(Real)) Complex {
  Real real;
  Real imaginary;
};

template <class Real>
__device__ Complex<Real> load_value(const std::byte* address, bool complex, bool whole) {
  if (complex && whole) return *reinterpret_cast<const Complex<Real>*>(address);
  const auto* parts = reinterpret_cast<const Real*>(address);
  return {parts[0], complex ? parts[1] : 0};
}

template <class Real>
__device__ void store_value(std::byte* address, Complex<Real> value, bool complex, bool whole) {
  if (complex && whole) {
    *reinterpret_cast<Complex<Real>*>(address) = value;
    return;
  }
  auto* parts = reinterpret_cast<Real*>(address);
  parts[0] = value.real;
  if (complex) parts[1] = value.imaginary;
}

/// Where a value comes from and goes to, in bytes.
struct Position {
  Index from = 0;
  Index to = 0;
  bool zero = false;

  __device__ Position advanced(const Remap& remap, int loop, Index index) const {
    const Index source = loop == remap.mapped_loop ? remap.map.source(index) : index;
    return {from + source * remap.loops[loop].from_stride, to + index * remap.loops[loop].to_stride,
            zero || source < 0};
  }
};

template <class Real>
__global__ void remap_kernel(const __grid_constant__ Remap remap, unsigned x_blocks, unsigned y_blocks) {
  unsigned block = blockIdx.x;
  const Index x = Index{block % x_blocks} * blockDim.x + threadIdx.x;
  block /= x_blocks;
  Index y = Index{block % y_blocks} * blockDim.y * rows_per_thread + threadIdx.y;
  block /= y_blocks;
  if (x >= remap.loops[0].count) return;
  Position column = Position().advanced(remap, 0, x);
  for (int loop = 2; loop < remap.depth; ++loop) {
    const auto count = static_cast<unsigned>(remap.loops[loop].count);
    column = column.advanced(remap, loop, block % count);
    block /= count;
  }
  const auto scale = static_cast<Real>(remap.scale);
  for (unsigned row = 0; row < rows_per_thread && y < remap.loops[1].count; ++row, y += blockDim.y) {
    const Position at = column.advanced(remap, 1, y);
    Complex<Real> value{0, 0};
    if (!at.zero) value = load_value<Real>(remap.from + at.from, remap.from_complex, remap.aligned);
    store_value<Real>(remap.to + at.to, {value.real * scale, value.imaginary * scale}, remap.to_complex,
                      remap.aligned);
  }
}

/// Calls body(value, kernel's value, |f|^2, modes) for this thread's part of the tile.
template <class Real, class Body>
__device__ void for_each_mode(const SpectrumLines& tile, Body body) {
  for (Index line = Index{blockIdx.x} * blockDim.y + threadIdx.y; line < tile.lines;
       line += Index{gridDim.x} * blockDim.y) {
    std::byte* data = tile.data;
    const std::byte* kernel = tile.kernel;
    double f2 = 0;
    int modes = 1;
    Index rest = line;
    for (int loop = 1; loop < tile.depth; ++loop) {
      const Index index = rest % tile.loops[loop].count;
      rest /= tile.loops[loop].count;
      data += index * tile.loops[loop].to_stride;
      kernel += index * tile.loops[loop].from_stride;
      f2 += tile.frequencies[loop].squared(tile.first[loop] + index);
      modes *= tile.frequencies[loop].modes(tile.first[loop] + index);
    }
    for (Index k = Index{blockIdx.y} * blockDim.x + threadIdx.x; k < tile.loops[0].count;
         k += Index{gridDim.y} * blockDim.x) {
      body(reinterpret_cast<Complex<Real>*>(data)[k], reinterpret_cast<const Complex<Real>*>(kernel) + k,
           f2 + tile.frequencies[0].squared(k), modes * tile.frequencies[0].modes(k));
    }
  }
}

template <class Real>
__global__ void gain_kernel(const __grid_constant__ SpectrumLines tile, Gain gain) {
  for_each_mode<Real>(tile, [&](Complex<Real>& value, const Complex<Real>*, double f2, int) {
    const double factor = gain.at(f2);
    value = {static_cast<Real>(value.real * factor), static_cast<Real>(value.imaginary * factor)};
  });
}

template <class Real>
__global__ void product_kernel(const __grid_constant__ SpectrumLines tile) {
  for_each_mode<Real>(tile, [](Complex<Real>& value, const Complex<Real>* kernel, double, int) {
    const Complex<Real> a = value;
    const Complex<Real> b = *kernel;
    value = {a.real * b.real - a.imaginary * b.imaginary, a.real * b.imaginary + a.imaginary * b.real};
  });
}

__device__ void add_exactly(double* total, double* error, double value) {
  atomicAdd(error, rounding_error(atomicAdd(total, value), value));
}

template <class Real>
__global__ void shells_kernel(const __grid_constant__ SpectrumLines tile, Binning binning, double* sums) {
  __shared__ double totals[block_shells];
  __shared__ double errors[block_shells];
  __shared__ unsigned counts[block_shells];
  const unsigned thread = threadIdx.y * blockDim.x + threadIdx.x;
  for (Index shell = thread; shell < block_shells; shell += block_threads) {
    totals[shell] = errors[shell] = 0;
    counts[shell] = 0;
  }
  __syncthreads();
  double* all_errors = sums + binning.errors_at();
  double* all_counts = sums + binning.modes_at();
  for_each_mode<Real>(tile, [&](const Complex<Real>& value, const Complex<Real>*, double f2, int modes) {
    const Index shell = binning.shell(f2);
    if (shell > binning.bins) return;
    const double real = value.real;
    const double imaginary = value.imaginary;
    const double power = modes * (real * real + imaginary * imaginary);
    if (shell < block_shells) {
      add_exactly(&totals[shell], &errors[shell], power);
      atomicAdd(&counts[shell], static_cast<unsigned>(modes));
    } else {
      add_exactly(&sums[shell], &all_errors[shell], power);
      atomicAdd(&all_counts[shell], static_cast<double>(modes));
    }
  });
  __syncthreads();
  for (Index shell = thread; shell < block_shells; shell += block_threads) {
    if (counts[shell] == 0) continue;
    add_exactly(&sums[shell], &all_errors[shell], totals[shell]);
    atomicAdd(&all_errors[shell], errors[shell]);
    atomicAdd(&all_counts[shell], static_cast<double>(counts[shell]));
  }
}

template <class... Arguments>
cudaError_t launch(void (*kernel)(Arguments...), dim3 grid, dim3 block, cudaStream_t stream,
                   Arguments... arguments) {
  std::array<void*, sizeof...(Arguments)> addresses{&arguments...};
  return cudaLaunchKernel(reinterpret_cast<const void*>(kernel), grid, block, addresses.data(), 0, stream);
}

/// A block whose width is a power of two of at most `widest`, and no more than `count` needs.
dim3 block_for(Index count, Index widest) {
  unsigned width = 1;
  while (width < std::min(count, widest)) width *= 2;
  return {width, block_threads / width};
}

template <class... Arguments>
cudaError_t launch_on_lines(void (*kernel)(SpectrumLines, Arguments...), cudaStream_t stream,
                            const SpectrumLines& tile, Arguments... arguments) {
  constexpr Index enough_blocks = 1024;
  const dim3 block = block_for(tile.loops[0].count, 32);
  const Index across = std::min(enough_blocks, ceil_div(tile.lines, block.y));
  const Index along = std::min(enough_blocks / across, ceil_div(tile.loops[0].count, 4 * block.x));
  return launch(kernel, dim3(across, along), block, stream, tile, arguments...);
}

}  // namespace

template <class Real>
cudaError_t Kernels<Real>::load() {
  for (const void* kernel :
       {reinterpret_cast<const void*>(remap_kernel<Real>), reinterpret_cast<const void*>(gain_kernel<Real>),
        reinterpret_cast<const void*>(product_kernel<Real>),
        reinterpret_cast<const void*>(shells_kernel<Real>)}) {
    cudaFuncAttributes attributes{};
    if (const cudaError_t status = cudaFuncGetAttributes(&attributes, kernel); status != cudaSuccess)
      return status;
  }
  return cudaSuccess;
}

template <class Real>
cudaError_t Kernels<Real>::remap(const Remap& remap, cudaStream_t stream) {
  // In a transposition a warp covers 8 x 4 values, so that it reads and writes whole 32-byte sectors.
  const bool transposes = std::abs(remap.loops[1].from_stride) < std::abs(remap.loops[0].from_stride);
  const Index narrow =
      std::max<Index>(8, block_threads / std::max<Index>(1, remap.loops[1].count / rows_per_thread));
  const dim3 block = block_for(remap.loops[0].count, transposes ? narrow : Index{block_threads});
  const auto x_blocks = static_cast<unsigned>(ceil_div(remap.loops[0].count, block.x));
  const auto y_blocks = static_cast<unsigned>(ceil_div(remap.loops[1].count, block.y * rows_per_thread));
  Index blocks = Index{x_blocks} * y_blocks;
  for (int loop = 2; loop < remap.depth; ++loop) blocks *= remap.loops[loop].count;
  if (blocks > INT32_MAX) return cudaErrorInvalidConfiguration;
  return launch(remap_kernel<Real>, dim3(blocks), block, stream, remap, x_blocks, y_blocks);
}

template <class Real>
cudaError_t Kernels<Real>::multiply_by_gain(const SpectrumLines& tile, const Gain& gain,
                                            cudaStream_t stream) {
  return launch_on_lines(gain_kernel<Real>, stream, tile, gain);
}

template <class Real>
cudaError_t Kernels<Real>::multiply_by_kernel(const SpectrumLines& tile, cudaStream_t stream) {
  return launch_on_lines(product_kernel<Real>, stream, tile);
}

template <class Real>
cudaError_t Kernels<Real>::sum_in_shells(const SpectrumLines& tile, const Binning& binning, double* sums,
                                         cudaStream_t stream) {
  return launch_on_lines(shells_kernel<Real>, stream, tile, binning, sums);
}

template struct Kernels<float>;
template struct Kernels<double>;

}  // namespace bigfft::detail
