#include "engines/cpu/gathered_lines.hpp"

#include <algorithm>
#include <cstring>
#include <memory>

#include "engines/cpu/fftw.hpp"

namespace bigfft::detail {
namespace {

/// Odd in cache lines, so that the lines of a block fall in different cache sets.
Index line_pitch(const Transform& step, Type type) {
  const Index values = step.real ? step.length / 2 + 1 : step.length;
  return (ceil_div(values * size_of(complex_of(type)), cache_line) | 1) * cache_line;
}

Index block_lines(const Transform& step, Type type, const Shape& tile) {
  const Index neighbours = product(Shape(tile.begin() + step.axis + 1, tile.end()));
  return std::min(neighbours, cache_line / size_of(complex_of(type)));
}

/// Lines in an array: value i of line j is at data + i * along + j * across.
struct Lines {
  std::byte* data;
  Index along;
  Index across;

  std::byte* at(Index i, Index j) const { return data + i * along + j * across; }
};

/// Transposes 2x2 values of 8 bytes: two loads and two stores instead of four of each.
void move_pairs(std::byte* to, Index to_pitch, const std::byte* from, Index from_pitch) {
  using Pair = std::uint64_t __attribute__((vector_size(16)));
  Pair a;
  Pair b;
  std::memcpy(&a, from, sizeof a);
  std::memcpy(&b, from + from_pitch, sizeof b);
  const Pair first{a[0], b[0]};
  const Pair second{a[1], b[1]};
  std::memcpy(to, &first, sizeof first);
  std::memcpy(to + to_pitch, &second, sizeof second);
}

/// Copies `length` values of each of `count` lines.
template <class T>
void move_lines(const Lines to, const Lines from, Index length, Index count) {
  constexpr Index size = sizeof(T);
  constexpr Index full = cache_line / size;
  if (to.along == size && from.along == size) {
    for (Index j = 0; j < count; ++j) std::memcpy(to.at(0, j), from.at(0, j), length * size);
    return;
  }
  Index i = 0;
  const bool gathers = from.across == size && to.along == size;
  const bool scatters = to.across == size && from.along == size;
  if (size == 8 && count == full && (gathers || scatters)) {
    const Index to_pitch = gathers ? to.across : to.along;
    const Index from_pitch = gathers ? from.along : from.across;
    for (; i + 2 <= length; i += 2) {
      for (Index j = 0; j < full; j += 2) move_pairs(to.at(i, j), to_pitch, from.at(i, j), from_pitch);
    }
  }
  const auto move_rest = [&](auto lines) {
    for (; i < length; ++i) {
      for (Index j = 0; j < lines; ++j) std::memcpy(to.at(i, j), from.at(i, j), size);
    }
  };
  count == full ? move_rest(std::integral_constant<Index, full>()) : move_rest(count);
}

template <class T>
void remap_lines(const Lines& to, const Lines& from, const AxisMap& map, Index count) {
  const Index first = std::clamp<Index>(-map.offset, 0, map.to);
  const Index end = std::clamp(std::min({map.from - map.offset, map.filled, map.head}), first, map.to);
  move_lines<T>({to.at(first, 0), to.along, to.across},
                {from.at(first + map.offset, 0), from.along, from.across}, end - first, count);
  const auto extend = [&](Index i) {
    const Index source = map.source(i);
    for (Index j = 0; j < count; ++j) {
      if (source < 0) {
        std::memset(to.at(i, j), 0, sizeof(T));
      } else {
        std::memcpy(to.at(i, j), from.at(source, j), sizeof(T));
      }
    }
  };
  for (Index i = 0; i < first; ++i) extend(i);
  const Index tail = std::max<Index>(0, std::min(map.from, map.to) - map.head);
  for (Index i = end; i < map.to - tail; ++i) extend(i);
  if (tail > 0) {
    move_lines<T>({to.at(map.to - tail, 0), to.along, to.across},
                  {from.at(map.from - tail, 0), from.along, from.across}, tail, count);
  }
}

class GatheredLines {
 public:
  GatheredLines(const Transform& step, Type type, const Shape& tile)
      : step_(step),
        block_(block_lines(step, type, tile)),
        pitch_(line_pitch(step, type)),
        plan_(with_precision(type, [&]<class Real>(Real) {
          return Fftw<Real>::plan(step.length, step.real, step.direction);
        })) {}

  void operator()(const Transform& maps, std::span<const View> from, std::span<const View> to,
                  std::byte* buffer) const {
    with_precision(from[0].type, [&]<class Real>(Real) {
      using Complex = std::complex<Real>;
      if (!is_complex(from[0].type)) return run_as<Real, Real, Complex>(maps, from[0], to[0], buffer);
      if (!is_complex(to[0].type)) return run_as<Real, Complex, Real>(maps, from[0], to[0], buffer);
      return run_as<Real, Complex, Complex>(maps, from[0], to[0], buffer);
    });
  }

 private:
  template <class Real>
  void transform(std::byte* line, std::byte* result) const;
  template <class Real, class From, class To>
  void run_as(const Transform& maps, const View& from, const View& to, std::byte* buffer) const;

  Transform step_;
  Index block_;  ///< Lines gathered at once.
  Index pitch_;
  std::shared_ptr<void> plan_;
};

template <class Real>
void GatheredLines::transform(std::byte* line, std::byte* result) const {
  auto* values = reinterpret_cast<Real*>(line);
  if (step_.scale != 1) {
    const Index count = step_.before.to * (step_.real && step_.direction == Direction::forward ? 1 : 2);
    const auto factor = static_cast<Real>(step_.scale);
    for (Index i = 0; i < count; ++i) values[i] *= factor;
  }
  Fftw<Real>::execute(plan_.get(), step_.real, step_.direction, values, reinterpret_cast<Real*>(result));
}

template <class Real, class From, class To>
void GatheredLines::run_as(const Transform& maps, const View& from, const View& to, std::byte* buffer) const {
  Shape others = from.box.shape();
  others[step_.axis] = 1;
  const LoopNest nest(others, from.strides, to.strides);
  const LoopNest::Loop neighbours = nest.loops[0];
  const Index from_along = from.strides[step_.axis];
  const Index to_along = to.strides[step_.axis];
  const bool contiguous_result = to_along == sizeof(To) && maps.after.is_identity();
  nest.for_each_outside(1, [&](Index from_offset, Index to_offset) {
    for (Index first = 0; first < neighbours.count; first += block_) {
      const Index count = std::min(block_, neighbours.count - first);
      const Lines source{from.data + from_offset + first * neighbours.from_stride, from_along,
                         neighbours.from_stride};
      const Lines target{to.data + to_offset + first * neighbours.to_stride, to_along, neighbours.to_stride};
      remap_lines<From>({buffer + pitch_, sizeof(From), pitch_}, source, maps.before, count);
      if (count == 1 && contiguous_result &&
          reinterpret_cast<std::uintptr_t>(target.data) % fftw_alignment == 0) {
        transform<Real>(buffer + pitch_, target.data);
        continue;
      }
      // Each result takes the place of the line before it.
      for (Index j = 0; j < count; ++j) transform<Real>(buffer + (j + 1) * pitch_, buffer + j * pitch_);
      remap_lines<To>(target, {buffer, sizeof(To), pitch_}, maps.after, count);
    }
  });
}

}  // namespace

LineKernel make_gathered_lines(const Transform& step, Type type, const Shape& tile) {
  return GatheredLines(step, type, tile);
}

Index gather_buffer_bytes(const Transform& step, Type type, const Shape& tile) {
  return aligned((block_lines(step, type, tile) + 1) * line_pitch(step, type));
}

}  // namespace bigfft::detail
