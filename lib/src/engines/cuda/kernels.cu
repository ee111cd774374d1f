#include <cuda_runtime.h>
#include <device_launch_parameters.h>

#include <algorithm>
#include <array>

#include "engines/cuda/kernels.hpp"
#include "geometry/rounding.hpp"

namespace bigfft::detail {
namespace {

constexpr unsigned block_threads = 256;
constexpr unsigned rows_per_thread = 4;

template <class Real>
struct Value {
  Real real = 0;
  Real imaginary = 0;
};

template <class Real>
struct alignas(2 * sizeof(Real)) AlignedValue : Value<Real> {};

template <class Real>
__device__ Value<Real> load_value(const std::byte* address, bool complex, bool whole) {
  if (complex && whole) {
    const AlignedValue<Real> value = *reinterpret_cast<const AlignedValue<Real>*>(address);
    return {value.real, value.imaginary};
  }
  const auto* parts = reinterpret_cast<const Real*>(address);
  return {parts[0], complex ? parts[1] : 0};
}

template <class Real>
__device__ void store_value(std::byte* address, Value<Real> value, bool complex, bool whole) {
  if (complex && whole) {
    *reinterpret_cast<AlignedValue<Real>*>(address) = {value};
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
  Index mapped = 0;  ///< The index in the mapped loop.

  __device__ Position advanced(const Remap& remap, int loop, Index index) const {
    const Index source = loop == remap.mapped_loop ? remap.map.source(index) : index;
    return {from + source * remap.loops[loop].from_stride, to + index * remap.loops[loop].to_stride,
            zero || source < 0, loop == remap.mapped_loop ? index : mapped};
  }
};

template <class Body>
__device__ void for_each_position(const Remap& remap, unsigned x_blocks, unsigned y_blocks, Body body) {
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
  for (unsigned row = 0; row < rows_per_thread && y < remap.loops[1].count; ++row, y += blockDim.y)
    body(column.advanced(remap, 1, y));
}

template <class Real>
__global__ void remap_kernel(const __grid_constant__ Remap remap, unsigned x_blocks, unsigned y_blocks) {
  const auto scale = static_cast<Real>(remap.scale);
  for_each_position(remap, x_blocks, y_blocks, [&](const Position& at) {
    Value<Real> value;
    if (!at.zero) value = load_value<Real>(remap.from + at.from, remap.from_complex, remap.aligned);
    store_value<Real>(remap.to + at.to, {value.real * scale, value.imaginary * scale}, remap.to_complex,
                      remap.aligned);
  });
}

template <class Integer, class Real>
__global__ void widen_kernel(const __grid_constant__ Remap remap, unsigned x_blocks, unsigned y_blocks) {
  for_each_position(remap, x_blocks, y_blocks, [&](const Position& at) {
    const auto value = static_cast<Real>(*reinterpret_cast<const Integer*>(remap.from + at.from));
    store_value<Real>(remap.to + at.to, {value, 0}, remap.to_complex, remap.aligned);
  });
}

template <class Integer, class Real>
__global__ void round_kernel(const __grid_constant__ Remap remap, unsigned x_blocks, unsigned y_blocks) {
  // Half of a result may be clipped, so each block adds up its own misfits first.
  __shared__ unsigned misfits[2];
  const unsigned thread = threadIdx.y * blockDim.x + threadIdx.x;
  if (thread < 2) misfits[thread] = 0;
  __syncthreads();
  for_each_position(remap, x_blocks, y_blocks, [&](const Position& at) {
    const Rounded<Integer, Real> rounded(*reinterpret_cast<const Real*>(remap.from + at.from));
    *reinterpret_cast<Integer*>(remap.to + at.to) = rounded.integer;
    if (rounded.is_clipped) atomicAdd(&misfits[0], 1U);
    if (!rounded.is_finite) atomicAdd(&misfits[1], 1U);
  });
  __syncthreads();
  using Count = unsigned long long;
  if (thread < 2 && misfits[thread] > 0)
    atomicAdd(reinterpret_cast<Count*>(remap.misfits) + thread, Count{misfits[thread]});
}

/// In the order of `Type`: first those that widen, and then those that round.
template <class Real>
auto integer_kernels() {
  return std::array{widen_kernel<std::uint8_t, Real>,  widen_kernel<std::int8_t, Real>,
                    widen_kernel<std::uint16_t, Real>, widen_kernel<std::int16_t, Real>,
                    round_kernel<std::uint8_t, Real>,  round_kernel<std::int8_t, Real>,
                    round_kernel<std::uint16_t, Real>, round_kernel<std::int16_t, Real>};
}

template <class Real>
__global__ void mix_kernel(const __grid_constant__ Remap remap, unsigned x_blocks, unsigned y_blocks,
                           const __grid_constant__ TrigRule rule, bool into_fft) {
  const Index stride = remap.loops[remap.mapped_loop].from_stride;
  Mix<Real> mix;
  Index mixed = -1;
  for_each_position(remap, x_blocks, y_blocks, [&](const Position& at) {
    if (at.mapped != mixed)
      mix = into_fft ? rule.into_fft<Real>(at.mapped) : rule.out_of_fft<Real>(at.mapped);
    mixed = at.mapped;
    const auto value = [&](Index i) {
      return *reinterpret_cast<const Real*>(remap.from + at.from + (i - at.mapped) * stride);
    };
    *reinterpret_cast<Real*>(remap.to + at.to) =
        mix.first_weight * value(mix.first) + mix.second_weight * value(mix.second);
  });
}

template <class Real>
__global__ void hermitian_kernel(const __grid_constant__ Mirror mirror) {
  Index rest = Index{blockIdx.x} * blockDim.x + threadIdx.x;
  if (rest >= mirror.count) return;
  Index own = 0;
  Index image = 0;
  for (int level = 0; level < mirror.depth; ++level) {
    const GpuLoop& loop = mirror.loops[level];
    const Index index = rest % loop.count;
    rest /= loop.count;
    own += index * loop.to_stride;
    image += ((mirror.mirrored >> level & 1) != 0 && index > 0 ? loop.count - index : index) * loop.to_stride;
  }
  if (own > image) return;
  const Value<Real> a = load_value<Real>(mirror.data + own, true, false);
  const Value<Real> b = load_value<Real>(mirror.data + image, true, false);
  const Value<Real> mean{a.real / 2 + b.real / 2, own == image ? 0 : a.imaginary / 2 - b.imaginary / 2};
  store_value<Real>(mirror.data + image, {mean.real, -mean.imaginary}, true, false);
  store_value<Real>(mirror.data + own, mean, true, false);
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
cudaError_t launch_on_positions(void (*kernel)(Remap, unsigned, unsigned, Arguments...), cudaStream_t stream,
                                const Remap& remap, Arguments... arguments) {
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
  return launch(kernel, dim3(blocks), block, stream, remap, x_blocks, y_blocks, arguments...);
}

}  // namespace

template <class Real>
cudaError_t Kernels<Real>::load() {
  std::vector kernels{reinterpret_cast<const void*>(remap_kernel<Real>),
                      reinterpret_cast<const void*>(hermitian_kernel<Real>),
                      reinterpret_cast<const void*>(mix_kernel<Real>)};
  for (const auto kernel : integer_kernels<Real>()) kernels.push_back(reinterpret_cast<const void*>(kernel));
  for (const void* kernel : kernels) {
    cudaFuncAttributes attributes{};
    if (const cudaError_t status = cudaFuncGetAttributes(&attributes, kernel); status != cudaSuccess)
      return status;
  }
  return cudaSuccess;
}

template <class Real>
cudaError_t Kernels<Real>::remap(const Remap& remap, cudaStream_t stream) {
  if (!is_integer(remap.integers)) return launch_on_positions(remap_kernel<Real>, stream, remap);
  const auto which = static_cast<std::size_t>(remap.integers) - static_cast<std::size_t>(Type::uint8);
  return launch_on_positions(integer_kernels<Real>()[which + (remap.misfits != nullptr ? 4 : 0)], stream,
                             remap);
}

template <class Real>
cudaError_t Kernels<Real>::mix(const Remap& remap, const TrigRule& rule, bool into_fft, cudaStream_t stream) {
  return launch_on_positions(mix_kernel<Real>, stream, remap, rule, into_fft);
}

template <class Real>
cudaError_t Kernels<Real>::make_hermitian(const Mirror& mirror, cudaStream_t stream) {
  return launch(hermitian_kernel<Real>, dim3(ceil_div(mirror.count, block_threads)), dim3(block_threads),
                stream, mirror);
}

template struct Kernels<float>;
template struct Kernels<double>;

}  // namespace bigfft::detail
