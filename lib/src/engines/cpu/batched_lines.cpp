#include "engines/cpu/batched_lines.hpp"

#include <algorithm>
#include <numbers>

#include "engines/cpu/batch_kernel.hpp"

namespace bigfft::detail {
namespace {

/// Empty if there is a prime factor above 7. The last stage has no twiddles, and so gets the largest.
std::vector<int> radices_of(Index points) {
  std::vector<int> radices;
  for (const int radix : {8, 4, 2, 7, 5, 3}) {
    // Two stages of 4 are faster than one of 8 and one of 2.
    for (; points % radix == 0 && (radix != 8 || points % 32 != 16); points /= radix)
      radices.push_back(radix);
  }
  if (points > 1) return {};
  radices.resize(std::max<std::size_t>(radices.size(), 2), 1);
  std::ranges::sort(radices);
  return radices;
}

/// exp(-2 pi i k / n), from an angle within a quarter turn, so that those on the axes are exact.
std::complex<double> root_of_unity(Index k, Index n) {
  const long double angle = std::numbers::pi_v<long double> / 2 * (4 * k % n) / n;
  std::complex root(static_cast<double>(std::cos(angle)), static_cast<double>(-std::sin(angle)));
  for (Index turn = 0; turn < 4 * k / n; ++turn) root = {root.imag(), -root.real()};
  return root;
}

template <class Real>
BatchPlan<Real> plan_for(const Transform& step, Index points) {
  BatchPlan<Real> plan{points, radices_of(points)};
  for (Index k = 0; k < step.length; ++k) plan.roots.emplace_back(root_of_unity(k, step.length));
  plan.place_of.assign(points + 1, static_cast<std::uint16_t>(points));
  plan.result_at.resize(points);
  for (Index k = 0; k < points; ++k) {
    // An inverse transform is a forward one with its results in reverse.
    Index digits = step.direction == Direction::forward ? k : (points - k) % points;
    Index place = 0;
    for (const int radix : plan.radices) {
      place = place * radix + digits % radix;
      digits /= radix;
    }
    plan.place_of[k] = static_cast<std::uint16_t>(place);
    plan.result_at[place] = static_cast<std::uint16_t>(k);
  }
  return plan;
}

/// How far each value of a line is from the line's start in the first piece. Empty if that is the only one.
Shape offsets_along(int axis, std::span<const View> pieces) {
  if (pieces.size() == 1) return {};
  Index length = 0;
  for (const View& piece : pieces) length += piece.box.extent(axis);
  Shape offsets(length);
  const auto address = [](const View& piece) { return reinterpret_cast<std::intptr_t>(piece.data); };
  for (const View& piece : pieces) {
    for (Index i = 0; i < piece.box.extent(axis); ++i)
      offsets[piece.box.begin[axis] + i] = address(piece) - address(pieces[0]) + i * piece.strides[axis];
  }
  return offsets;
}

template <class Real>
BatchLines<Real> lines_of(const View& view, int axis, const Shape& offsets, Index to_neighbour) {
  const bool adjacent = is_complex(view.type) && to_neighbour == size_of(view.type);
  if (offsets.empty()) return {.stride = view.strides[axis], .adjacent = adjacent};
  return {.adjacent = adjacent, .offsets = offsets.data()};
}

/// Neighbours make a batch where there are enough of them. Those that are left over make batches together.
template <class Real>
void run_batches(const BatchPlan<Real>& plan, const Transform& maps, std::span<const View> from_pieces,
                 std::span<const View> to_pieces) {
  constexpr Index count = BatchLines<Real>::count;
  const View& from = from_pieces[0];
  const View& to = to_pieces[0];
  Shape others = from.box.shape();
  others[maps.axis] = 1;
  const LoopNest nest(others, from.strides, to.strides);
  const LoopNest::Loop neighbours = nest.loops[0];
  const Shape from_offsets = offsets_along(maps.axis, from_pieces);
  const Shape to_offsets = offsets_along(maps.axis, to_pieces);
  auto sources = lines_of<Real>(from, maps.axis, from_offsets, neighbours.from_stride);
  auto targets = lines_of<Real>(to, maps.axis, to_offsets, neighbours.to_stride);
  auto odd_sources = lines_of<Real>(from, maps.axis, from_offsets, 0);
  auto odd_targets = lines_of<Real>(to, maps.axis, to_offsets, 0);
  const Index in_whole_batches = neighbours.count / count * count;
  Index odd = 0;
  nest.for_each_outside(1, [&](Index from_offset, Index to_offset) {
    for (Index line = 0; line < neighbours.count; ++line) {
      const bool is_odd = line >= in_whole_batches;
      const Index lane = (is_odd ? odd++ : line) % count;
      BatchLines<Real>& source = is_odd ? odd_sources : sources;
      BatchLines<Real>& target = is_odd ? odd_targets : targets;
      source.starts[lane] = from.data + from_offset + line * neighbours.from_stride;
      target.starts[lane] = to.data + to_offset + line * neighbours.to_stride;
      if (lane + 1 == count) transform_batch(plan, maps, source, target);
    }
  });
  if (odd % count == 0) return;
  for (BatchLines<Real>* lines : {&odd_sources, &odd_targets})
    std::fill(lines->starts.begin() + odd % count, lines->starts.end(), lines->starts[0]);
  transform_batch(plan, maps, odd_sources, odd_targets);
}

}  // namespace

LineKernel make_batched_lines(const Transform& step, Type type) {
  const Index points = step.real ? step.length / 2 : step.length;
  if (!step.is_dft() || (step.real && step.length % 2 != 0) || points > most_batch_points ||
      radices_of(points).empty() || !__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma")) {
    return {};
  }
  return with_precision(type, [&]<class Real>(Real) -> LineKernel {
    return [plan = plan_for<Real>(step, points)](const Transform& maps, std::span<const View> from,
                                                 std::span<const View> to, std::byte* /*buffer*/) {
      run_batches(plan, maps, from, to);
    };
  });
}

}  // namespace bigfft::detail
