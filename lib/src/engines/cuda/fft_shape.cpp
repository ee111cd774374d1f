#include "engines/cuda/fft_shape.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "geometry/fast_size.hpp"

namespace bigfft::detail {
namespace {

/// `axes` are slowest first. Each stride must be a multiple of the next.
std::optional<FftShape::Side> side_of(const View& view, const std::vector<int>& axes, Index distance) {
  const Index element = size_of(view.type);
  FftShape::Side side{
      view.type, {view.box.extent(axes[0])}, view.strides[axes.back()] / element, distance / element};
  if (side.stride < 1 || side.distance < 1) return std::nullopt;
  for (std::size_t i = 1; i < axes.size(); ++i) {
    const Index outer = view.strides[axes[i - 1]];
    const Index inner = view.strides[axes[i]];
    if (inner < 1 || outer % inner != 0 || outer / inner < view.box.extent(axes[i])) return std::nullopt;
    side.embedding.push_back(outer / inner);
  }
  return side;
}

/// cuFFT reads real values in pairs, so each row must start at a whole pair, unless the array is dense.
bool suits_real_side(const View& view, int axis, const LoopNest& loops, Index LoopNest::Loop::*stride) {
  const Index pair = 2 * size_of(view.type);
  for (int other = 0; other < std::ssize(view.strides) && !view.is_dense(); ++other) {
    if (other != axis && view.box.extent(other) > 1 && view.strides[other] % pair != 0) return false;
  }
  return view.strides[axis] == size_of(view.type) && std::ranges::all_of(loops.loops, [&](const auto& loop) {
           return loop.count == 1 || loop.*stride % pair == 0;
         });
}

}  // namespace

// Bluestein's algorithm holds two arrays of over twice the length, and a real transform may be done as a
// complex one.
Index workspace_bound(const FftShape& shape) {
  const Index values = shape.batch * product({shape.lengths.begin(), shape.lengths.end()});
  Index most = 0;
  for (const Index length : shape.lengths) {
    const auto padded =
        is_fast_size(length) ? length : 4 * static_cast<Index>(std::bit_floor<std::uint64_t>(2 * length - 1));
    most = std::max(most, values / length * (padded + (shape.from.type == shape.to.type ? 0 : 2 * length)));
  }
  return most * size_of(complex_of(shape.from.type));
}

std::optional<StridedFft> strided_fft(const View& from, const View& to, AxisSet axes, int real_axis) {
  const View& field = is_complex(to.type) ? from : to;
  std::vector<int> order = listed(axes);
  std::ranges::stable_sort(order, std::greater<>(), [&](int axis) { return field.strides[axis]; });
  Shape others = from.box.shape();
  for (const int axis : order) others[axis] = 1;

  // Loops merge only if they come in the order of their strides.
  std::vector<int> by_stride = listed(static_cast<AxisSet>((std::uint64_t{1} << others.size()) - 1));
  std::ranges::stable_sort(by_stride, std::greater<>(), [&](int axis) { return field.strides[axis]; });
  const auto sorted = [&](const Shape& values) {
    Shape result;
    for (const int axis : by_stride) result.push_back(values[axis]);
    return result;
  };
  StridedFft fft{{}, LoopNest(sorted(others), sorted(from.strides), sorted(to.strides))};
  LoopNest::Loop batch =
      std::exchange(*std::ranges::max_element(fft.loops.loops, {}, &LoopNest::Loop::count), {});
  if (batch.count == 1) batch = {1, from.bytes(), to.bytes()};
  const auto from_side = side_of(from, order, batch.from_stride);
  const auto to_side = side_of(to, order, batch.to_stride);
  if (!from_side || !to_side) return std::nullopt;
  if (from.type != to.type) {
    const auto stride = is_complex(to.type) ? &LoopNest::Loop::from_stride : &LoopNest::Loop::to_stride;
    if (order.back() != real_axis || from_side->stride != 1 || to_side->stride != 1 ||
        !suits_real_side(field, real_axis, fft.loops, stride)) {
      return std::nullopt;
    }
  }
  fft.shape = {{}, batch.count, *from_side, *to_side};
  for (const int axis : order) fft.shape.lengths.push_back(field.box.extent(axis));
  fft.launches = product(others) / batch.count;
  return fft;
}

}  // namespace bigfft::detail
