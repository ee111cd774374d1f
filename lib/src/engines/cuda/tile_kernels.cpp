#include "engines/cuda/tile_kernels.hpp"

#include <algorithm>
#include <utility>

#include "engines/cuda/kernels.hpp"
#include "engines/cuda/runtime.hpp"

namespace bigfft::detail {
namespace {

bool holds_aligned_values(const View& view) {
  const Index size = size_of(view.type);
  return reinterpret_cast<std::uintptr_t>(view.data) % size == 0 &&
         std::ranges::all_of(view.strides, [&](Index stride) { return stride % size == 0; });
}

Remap remap_between(const View& from, const View& to, double scale, int axis, const AxisMap& map) {
  struct Loop : GpuLoop {
    bool mapped = false;
  };
  Shape shape = to.box.shape();
  std::vector<Loop> loops;
  if (axis >= 0) {
    loops.push_back({{std::exchange(shape[axis], 1), from.strides[axis], to.strides[axis]}, true});
  }
  const LoopNest nest(shape, from.strides, to.strides);
  for (int i = 0; i < nest.depth; ++i) {
    loops.push_back({{nest.loops[i].count, nest.loops[i].from_stride, nest.loops[i].to_stride}});
  }
  loops.resize(std::max<std::size_t>(2, loops.size()));
  const auto fastest = [&](Index GpuLoop::*stride) {
    return [stride](const Loop& loop) { return std::pair(loop.count == 1, std::abs(loop.*stride)); };
  };
  std::iter_swap(loops.begin(), std::ranges::min_element(loops, {}, fastest(&GpuLoop::to_stride)));
  std::iter_swap(loops.begin() + 1, std::ranges::min_element(loops.begin() + 1, loops.end(), {},
                                                             fastest(&GpuLoop::from_stride)));

  Remap remap{.from = from.data,
              .to = to.data,
              .from_complex = is_complex(from.type),
              .to_complex = is_complex(to.type),
              .integers = is_integer(to.type) ? to.type : from.type,
              .aligned = holds_aligned_values(from) && holds_aligned_values(to),
              .depth = static_cast<int>(loops.size()),
              .map = map,
              .scale = scale};
  for (int i = 0; i < remap.depth; ++i) {
    remap.loops[i] = static_cast<const GpuLoop&>(loops[i]);
    if (loops[i].mapped) remap.mapped_loop = i;
  }
  return remap;
}

}  // namespace

void load_kernels() {
  check(Kernels<float>::load(), "load bigfft's kernels");
  check(Kernels<double>::load(), "load bigfft's kernels");
}

void remap(const View& from, const View& to, cudaStream_t stream, double scale, int axis,
           const AxisMap& map) {
  const Remap remap = remap_between(from, to, scale, map.is_identity() ? -1 : axis, map);
  check(with_precision(to.type, [&](auto real) { return Kernels<decltype(real)>::remap(remap, stream); }),
        "rearrange a tile");
}

void round_to_integers(const View& from, const View& to, Index* misfits, cudaStream_t stream) {
  Remap remap = remap_between(from, to, 1, -1, {});
  remap.misfits = misfits;
  check(with_precision(from.type, [&](auto real) { return Kernels<decltype(real)>::remap(remap, stream); }),
        "round a tile");
}

void make_ends_hermitian(const View& spectrum, int axis, Index length, AxisSet others, cudaStream_t stream) {
  Mirror mirror{
      .data = spectrum.data, .mirrored = others, .depth = static_cast<int>(spectrum.strides.size())};
  for (int loop = 0; loop < mirror.depth; ++loop) {
    mirror.loops[loop] = loop == axis
                             ? GpuLoop{length % 2 == 0 ? 2 : 1, 0, spectrum.strides[loop] * (length / 2)}
                             : GpuLoop{spectrum.box.extent(loop), 0, spectrum.strides[loop]};
    mirror.count *= mirror.loops[loop].count;
  }
  check(with_precision(spectrum.type,
                       [&]<class Real>(Real) { return Kernels<Real>::make_hermitian(mirror, stream); }),
        "prepare a real inverse");
}

void queue_mix(const View& from, const View& to, int axis, const TrigRule& rule, bool into_fft,
               cudaStream_t stream) {
  const Remap remap = remap_between(from, to, 1, axis, {to.box.extent(axis), to.box.extent(axis)});
  check(with_precision(to.type,
                       [&]<class Real>(Real) { return Kernels<Real>::mix(remap, rule, into_fft, stream); }),
        "rearrange a tile");
}

}  // namespace bigfft::detail
