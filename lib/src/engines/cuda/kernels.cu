#include <cuda_runtime.h>
#include <device_launch_parameters.h>

#include <algorithm>
#include <array>

#include "engines/cuda/kernels.hpp"

namespace bigfft::detail {
namespace {

constexpr unsigned block_threads = 256;
constexpr unsigned rows_per_thread = 4;
constexpr Index enough_blocks = 1024;
/// Totals that a block sums in shared memory before it adds them to the total.
constexpr Index block_shells = 2048;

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

/// Calls body(addresses, position, modes) for this thread's part of the tile, with the terms of `formula`.
template <class F, class Body>
__device__ void for_each_element(const Rows& tile, const F& formula, Body body) {
  const Rows::Loop& inner = tile.loops[0];
  for (Index row = Index{blockIdx.x} * blockDim.y + threadIdx.y; row < tile.rows;
       row += Index{gridDim.x} * blockDim.y) {
    std::byte* start[3] = {tile.data[0], tile.data[1], tile.data[2]};
    double position = no_terms<F>;
    int modes = 1;
    Index rest = row;
    for (int level = 1; level < tile.depth; ++level) {
      const Rows::Loop& loop = tile.loops[level];
      const Index index = rest % loop.count;
      rest /= loop.count;
      for (int i = 0; i < 3; ++i) start[i] += index * loop.strides[i];
      if (F::terms != Terms::none)
        position = combined<F>(position, formula.term(loop.frequencies, loop.first + index));
      modes *= loop.frequencies.modes(loop.first + index);
    }
    for (Index k = Index{blockIdx.y} * blockDim.x + threadIdx.x; k < inner.count;
         k += Index{gridDim.y} * blockDim.x) {
      std::byte* const at[3] = {start[0] + k * inner.strides[0], start[1] + k * inner.strides[1],
                                start[2] + k * inner.strides[2]};
      body(at,
           F::terms != Terms::none ? combined<F>(position, formula.term(inner.frequencies, inner.first + k))
                                   : 0,
           modes * inner.frequencies.modes(inner.first + k));
    }
  }
}

template <class Real, class F>
__global__ void formula_kernel(const __grid_constant__ Rows tile, F formula) {
  for_each_element(tile, formula, [&](std::byte* const* at, double position, int) {
    const Value<Real> a =
        F::inputs > 0 ? load_value<Real>(at[1], tile.complex[1], tile.aligned) : Value<Real>();
    const Value<Real> b =
        F::inputs > 1 ? load_value<Real>(at[2], tile.complex[2], tile.aligned) : Value<Real>();
    store_value<Real>(at[0], formula(a, b, position), tile.complex[0], tile.aligned);
  });
}

__device__ void add_exactly(double* total, double* error, double value) {
  atomicAdd(error, rounding_error(atomicAdd(total, value), value));
}

template <class Real>
__global__ void shells_kernel(const __grid_constant__ Rows tile, Binning binning, double* sums) {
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
  for_each_element(tile, FormulaDefaults(), [&](std::byte* const* at, double f2, int modes) {
    const Index shell = binning.shell(f2);
    if (shell > binning.bins) return;
    const Value<Real> x = load_value<Real>(at[1], true, tile.aligned);
    const Value<Real> y = binning.columns > 1 ? load_value<Real>(at[2], true, tile.aligned) : x;
    for (int column = 0; column < binning.columns; ++column) {
      const Index total = shell * binning.columns + column;
      const double summand = modes * Binning::summand(column, x, y);
      if (total < block_shells) {
        add_exactly(&totals[total], &errors[total], summand);
      } else {
        add_exactly(&sums[total], &all_errors[total], summand);
      }
    }
    if (shell < block_shells) {
      atomicAdd(&counts[shell], static_cast<unsigned>(modes));
    } else {
      atomicAdd(&all_counts[shell], static_cast<double>(modes));
    }
  });
  __syncthreads();
  for (Index at = thread; at < block_shells; at += block_threads) {
    if (counts[at] != 0) atomicAdd(&all_counts[at], static_cast<double>(counts[at]));
    if (counts[at / binning.columns] == 0) continue;
    add_exactly(&sums[at], &all_errors[at], totals[at]);
    atomicAdd(&all_errors[at], errors[at]);
  }
}

/// Each block has a slot of the sums, and the launches of a pass follow each other.
template <class Real>
__global__ void peak_kernel(const __grid_constant__ Rows tile, PeakSearch search, double* sums) {
  __shared__ double best[block_threads][PeakSearch::slot_size];
  const unsigned thread = threadIdx.y * blockDim.x + threadIdx.x;
  double own[PeakSearch::slot_size] = {};
  for_each_element(tile, search, [&](std::byte* const* at, double offset, int) {
    const Value<Real> value = load_value<Real>(at[1], tile.complex[1], tile.aligned);
    PeakSearch::offer(own, tile.complex[1] ? value.magnitude() : value.real, offset + 1);
  });
  for (int i = 0; i < PeakSearch::slot_size; ++i) best[thread][i] = own[i];
  for (unsigned half = block_threads / 2; half > 0; half /= 2) {
    __syncthreads();
    if (thread < half) PeakSearch::offer_slot(best[thread], best[thread + half]);
  }
  if (thread == 0)
    PeakSearch::offer_slot(sums + PeakSearch::slot_size * (Index{blockIdx.y} * gridDim.x + blockIdx.x),
                           best[0]);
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
cudaError_t launch_on_rows(void (*kernel)(Rows, Arguments...), cudaStream_t stream, Index most_blocks,
                           const Rows& tile, Arguments... arguments) {
  const dim3 block = block_for(tile.loops[0].count, 32);
  const Index across = std::min(most_blocks, ceil_div(tile.rows, block.y));
  const Index along = std::min(most_blocks / across, ceil_div(tile.loops[0].count, 4 * block.x));
  return launch(kernel, dim3(across, along), block, stream, tile, arguments...);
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

template <class Real, class... F>
auto all_kernels(const std::variant<F...>& /*formula*/) {
  return std::array{reinterpret_cast<const void*>(remap_kernel<Real>),
                    reinterpret_cast<const void*>(hermitian_kernel<Real>),
                    reinterpret_cast<const void*>(mix_kernel<Real>),
                    reinterpret_cast<const void*>(shells_kernel<Real>),
                    reinterpret_cast<const void*>(peak_kernel<Real>),
                    reinterpret_cast<const void*>(formula_kernel<Real, F>)...};
}

}  // namespace

template <class Real>
cudaError_t Kernels<Real>::load() {
  for (const void* kernel : all_kernels<Real>(Formula())) {
    cudaFuncAttributes attributes{};
    if (const cudaError_t status = cudaFuncGetAttributes(&attributes, kernel); status != cudaSuccess)
      return status;
  }
  return cudaSuccess;
}

template <class Real>
cudaError_t Kernels<Real>::remap(const Remap& remap, cudaStream_t stream) {
  return launch_on_positions(remap_kernel<Real>, stream, remap);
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

template <class Real>
cudaError_t Kernels<Real>::apply(const Formula& formula, const Rows& rows, cudaStream_t stream) {
  return std::visit(
      [&]<class F>(const F& chosen) {
        return launch_on_rows(formula_kernel<Real, F>, stream, enough_blocks, rows, chosen);
      },
      formula);
}

template <class Real>
cudaError_t Kernels<Real>::reduce(const Reduction& kind, const Rows& rows, double* sums,
                                  cudaStream_t stream) {
  const auto* binning = std::get_if<Binning>(&kind);
  return binning != nullptr
             ? launch_on_rows(shells_kernel<Real>, stream, enough_blocks, rows, *binning, sums)
             : launch_on_rows(peak_kernel<Real>, stream, PeakSearch::slots, rows, PeakSearch(), sums);
}

template struct Kernels<float>;
template struct Kernels<double>;

}  // namespace bigfft::detail
