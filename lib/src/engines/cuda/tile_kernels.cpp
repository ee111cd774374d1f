#include "engines/cuda/tile_kernels.hpp"

#include <algorithm>
#include <utility>

#include "engines/cuda/kernels.hpp"
#include "engines/cuda/runtime.hpp"
#include "engines/pointwise.hpp"

namespace bigfft::detail {
namespace {

bool holds_aligned_values(const View& view) {
  const Index size = size_of(view.type);
  return reinterpret_cast<std::uintptr_t>(view.data) % size == 0 &&
         std::ranges::all_of(view.strides, [&](Index stride) { return stride % size == 0; });
}

SpectrumLines spectrum_lines(const Steps& steps, const View& spectrum, const View& kernel) {
  SpectrumLines lines{.data = spectrum.data, .kernel = kernel.data};
  const Shape kernel_strides = broadcast_strides(kernel);
  const int along = steps.forward.back().axis;
  for (int axis = static_cast<int>(spectrum.strides.size()); axis-- > 0;) {
    const int loop = axis == along ? 0 : lines.depth++;
    lines.loops[loop] = {spectrum.box.extent(axis), steps.has_kernel() ? kernel_strides[axis] : 0,
                         spectrum.strides[axis]};
    lines.first[loop] = spectrum.box.begin[axis];
    if (!steps.frequencies.empty()) lines.frequencies[loop] = steps.frequencies[axis];
  }
  lines.lines = spectrum.box.size() / spectrum.box.extent(along);
  return lines;
}

}  // namespace

void load_kernels() {
  check(Kernels<float>::load(), "load bigfft's kernels");
  check(Kernels<double>::load(), "load bigfft's kernels");
}

void remap(const View& from, const View& to, cudaStream_t stream, double scale, int axis,
           const AxisMap& map) {
  struct Loop : GpuLoop {
    bool mapped = false;
  };
  Shape shape = to.box.shape();
  std::vector<Loop> loops;
  if (axis >= 0 && !map.is_identity()) {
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
              .aligned = holds_aligned_values(from) && holds_aligned_values(to),
              .depth = static_cast<int>(loops.size()),
              .map = map,
              .scale = scale};
  for (int i = 0; i < remap.depth; ++i) {
    remap.loops[i] = static_cast<const GpuLoop&>(loops[i]);
    if (loops[i].mapped) remap.mapped_loop = i;
  }
  check(with_precision(to.type, [&](auto real) { return Kernels<decltype(real)>::remap(remap, stream); }),
        "rearrange a tile");
}

void apply_middle(const Steps& steps, const View& spectrum, const View& kernel, double* sums,
                  cudaStream_t stream) {
  if (const auto* callback = std::get_if<Operator>(&steps.middle))
    return (*callback)(spectral_tile(spectrum, stream));
  const SpectrumLines lines = spectrum_lines(steps, spectrum, kernel);
  const cudaError_t status = with_precision(spectrum.type, [&](auto real) {
    using Launch = Kernels<decltype(real)>;
    if (const auto* gain = std::get_if<Gain>(&steps.middle))
      return Launch::multiply_by_gain(lines, *gain, stream);
    if (steps.has_kernel()) return Launch::multiply_by_kernel(lines, stream);
    return Launch::sum_in_shells(lines, std::get<Binning>(steps.middle), sums, stream);
  });
  check(status, "work on a tile of the spectrum");
}

}  // namespace bigfft::detail
