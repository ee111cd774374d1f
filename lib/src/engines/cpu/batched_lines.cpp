#include "engines/cpu/batched_lines.hpp"

#include <algorithm>
#include <numbers>

#include "engines/cpu/batch_kernel.hpp"

namespace bigfft::detail {
namespace {

template <class Real>
struct BatchKernel {
  Index lines;
  void (*run)(const BatchPlan<Real>&, const Transform&, const BatchLines&, const BatchLines&, std::byte*);
};

/// The kernels that were built and that this processor can run, widest first.
template <class Real>
std::vector<BatchKernel<Real>> usable_kernels() {
  std::vector<BatchKernel<Real>> kernels;
#ifdef BIGFFT_AVX512
  if (__builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512bw") &&
      __builtin_cpu_supports("avx512dq"))
    kernels.push_back({64 / sizeof(Real), transform_batch<64, Real>});
#endif
#ifdef BIGFFT_AVX2
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") && __builtin_cpu_supports("bmi2"))
    kernels.push_back({32 / sizeof(Real), transform_batch<32, Real>});
#endif
#ifdef BIGFFT_NEON
  kernels.push_back({16 / sizeof(Real), transform_batch<16, Real>});
#endif
  return kernels;
}

/// The more parts an odd line has, the smaller is the share of its runs that holds zeros. 0 if none divide
/// it.
int parts_of(const Transform& step) {
  if (!step.real) return 1;
  for (const int parts : {2, 9, 7, 5, 3}) {
    if (step.length % parts == 0) return parts;
  }
  return 0;
}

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

/// 0 if the step is one for FFTW. That takes over sooner for even lengths, as its odd ones are much slower.
Index batch_points(const Transform& step) {
  constexpr Index most_odd_points = 8192;
  const int parts = parts_of(step);
  if (!step.is_dft() || parts == 0) return 0;
  const Index points = step.length / parts * ceil_div(parts, 2);
  const bool fits = points <= (step.length % 2 == 0 ? most_stack_points : most_odd_points);
  return fits && !radices_of(step.length).empty() ? points : 0;
}

/// exp(-2 pi i k / n), from an angle within a quarter turn, so that those on the axes are exact.
std::complex<double> root_of_unity(Index k, Index n) {
  const long double angle = std::numbers::pi_v<long double> / 2 * (4 * k % n) / n;
  std::complex root(static_cast<double>(std::cos(angle)), static_cast<double>(-std::sin(angle)));
  for (Index turn = 0; turn < 4 * k / n; ++turn) root = {root.imag(), -root.real()};
  return root;
}

template <class Real>
BatchPlan<Real> plan_for(const Transform& step) {
  const int parts = parts_of(step);
  const Index run = step.length / parts;
  const Index points = batch_points(step);
  const bool forward = step.direction == Direction::forward;
  BatchPlan<Real> plan{parts, run, points, radices_of(run)};
  for (Index k = 0; k < step.length; ++k) plan.roots.emplace_back(root_of_unity(k, step.length));
  plan.place_of.assign(points + 1, static_cast<std::uint16_t>(points));
  plan.result_at.resize(points);
  for (Index k = 0; k < points; ++k) {
    // An inverse transform is a forward one with its results in reverse.
    Index digits = (forward ? k : points - k) % run;
    Index place = k / run;
    for (const int radix : plan.radices) {
      place = place * radix + digits % radix;
      digits /= radix;
    }
    plan.place_of[k] = static_cast<std::uint16_t>(place);
    plan.result_at[place] = static_cast<std::uint16_t>(k);
  }
  for (Index i = 0; step.real && i < step.length; ++i) {
    const Index part = i % parts;
    const Index point = part / 2 * run + i / parts;
    plan.slot_of.push_back(
        static_cast<std::uint16_t>(2 * (forward ? point : plan.place_of[point]) + part % 2));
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

BatchLines lines_of(const View& view, int axis, const Shape& offsets, Index to_neighbour) {
  const bool adjacent = is_complex(view.type) && to_neighbour == size_of(view.type);
  if (offsets.empty()) return {.stride = view.strides[axis], .adjacent = adjacent};
  return {.adjacent = adjacent, .offsets = offsets.data()};
}

/// Neighbours make batches where there are enough of them, for the widest kernel first. Those that are left
/// over make batches together.
template <class Real>
void run_batches(const BatchPlan<Real>& plan, const std::vector<BatchKernel<Real>>& kernels,
                 const Transform& maps, std::span<const View> from_pieces, std::span<const View> to_pieces,
                 std::byte* buffer) {
  const View& from = from_pieces[0];
  const View& to = to_pieces[0];
  Shape others = from.box.shape();
  others[maps.axis] = 1;
  const LoopNest nest(others, from.strides, to.strides);
  const LoopNest::Loop neighbours = nest.loops[0];
  const Shape from_offsets = offsets_along(maps.axis, from_pieces);
  const Shape to_offsets = offsets_along(maps.axis, to_pieces);
  auto sources = lines_of(from, maps.axis, from_offsets, neighbours.from_stride);
  auto targets = lines_of(to, maps.axis, to_offsets, neighbours.to_stride);
  auto odd_sources = lines_of(from, maps.axis, from_offsets, 0);
  auto odd_targets = lines_of(to, maps.axis, to_offsets, 0);
  const BatchKernel<Real>& narrowest = kernels.back();
  Index odd = 0;
  nest.for_each_outside(1, [&](Index from_offset, Index to_offset) {
    Index line = 0;
    const auto take_line = [&](BatchLines& source, BatchLines& target, Index lane) {
      source.starts[lane] = from.data + from_offset + line * neighbours.from_stride;
      target.starts[lane] = to.data + to_offset + line * neighbours.to_stride;
      ++line;
    };
    for (const BatchKernel<Real>& kernel : kernels) {
      while (line + kernel.lines <= neighbours.count) {
        for (Index lane = 0; lane < kernel.lines; ++lane) take_line(sources, targets, lane);
        kernel.run(plan, maps, sources, targets, buffer);
      }
    }
    while (line < neighbours.count) {
      take_line(odd_sources, odd_targets, odd);
      odd = (odd + 1) % narrowest.lines;
      if (odd == 0) narrowest.run(plan, maps, odd_sources, odd_targets, buffer);
    }
  });
  if (odd == 0) return;
  for (BatchLines* lines : {&odd_sources, &odd_targets})
    std::fill(lines->starts.begin() + odd, lines->starts.end(), lines->starts[0]);
  narrowest.run(plan, maps, odd_sources, odd_targets, buffer);
}

}  // namespace

Index batch_buffer_bytes(const Transform& step) {
  const Index points = batch_points(step);
  return points > most_stack_points ? aligned(points * cache_line) : 0;
}

LineKernel make_batched_lines(const Transform& step, Type type) {
  if (batch_points(step) == 0) return {};
  return with_precision(type, [&]<class Real>(Real) -> LineKernel {
    std::vector<BatchKernel<Real>> kernels = usable_kernels<Real>();
    // The buffer has a cache line for each point.
    if (batch_buffer_bytes(step) > 0)
      std::erase_if(kernels, [](const auto& kernel) { return kernel.lines * 2 * sizeof(Real) > cache_line; });
    if (kernels.empty()) return {};
    return [plan = plan_for<Real>(step), kernels](const Transform& maps, std::span<const View> from,
                                                  std::span<const View> to, std::byte* buffer) {
      run_batches(plan, kernels, maps, from, to, buffer);
    };
  });
}

}  // namespace bigfft::detail
