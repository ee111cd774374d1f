#pragma once

#include <array>

#include "engines/cpu/batch_kernel.hpp"
#include "engines/cpu/butterflies.hpp"

// The ways to load and store point i of a batch. Each 16 bytes of a vector begin with lines from the first
// half of the batch and end with lines from the second, since that takes the fewest shuffles.
namespace bigfft::detail {
namespace {

constexpr int vector_bytes = BIGFFT_VECTOR_BYTES;
template <class Real>
constexpr int batch_lines = vector_bytes / sizeof(Real);

/// Piece number k of the lines' complex values, in the order of the lines, is at place(k).
template <class Real, int Piece>
Point<Real> load_point(const auto& place) {
  Point<Real> point{load_pieces<Real, Piece>(place),
                    load_pieces<Real, Piece>([&](int k) { return place(vector_bytes / Piece + k); })};
  deinterleave_lanes(point.re, point.im);
  return point;
}

template <class Real, int Piece>
void store_point(Point<Real> point, const auto& place) {
  interleave_lanes(point.re, point.im);
  store_pieces<Real, Piece>(point.re, place);
  store_pieces<Real, Piece>(point.im, [&](int k) { return place(vector_bytes / Piece + k); });
}

template <class Real>
struct InBuffer {
  Point<Real>* points;

  Point<Real> load(Index i) const { return points[i]; }
  void store(Index i, const Point<Real>& point) const { points[i] = point; }
};

/// Real values that each have their own slot in the buffer. Point i stands for values 2 i and 2 i + 1.
template <class Real>
struct InSlots {
  Point<Real>* points;
  const std::uint16_t* slot_of;

  Vector<Real>& operator[](Index i) const { return reinterpret_cast<Vector<Real>*>(points)[slot_of[i]]; }
  Point<Real> load(Index i) const { return {(*this)[2 * i], (*this)[2 * i + 1]}; }
  void store(Index i, const Point<Real>& point) const {
    (*this)[2 * i] = point.re;
    (*this)[2 * i + 1] = point.im;
  }
};

template <class Real, class Lines>
struct Scaled {
  Lines lines;
  Vector<Real> factor;

  Point<Real> load(Index i) const { return lines.load(i) * factor; }
};

template <class Real, class Lines>
struct Reordered {
  Lines lines;
  const std::uint16_t* order;

  Point<Real> load(Index i) const { return lines.load(order[i]); }
  void store(Index i, const Point<Real>& point) const { lines.store(order[i], point); }
};

struct EvenOffsets {
  Index stride;

  Index operator[](Index i) const { return i * stride; }
};

template <class Real, class Offsets = EvenOffsets>
struct AdjacentLines {
  std::byte* start;
  Offsets offsets;

  Point<Real> load(Index i) const { return load_point<Real, vector_bytes>(places(i)); }
  void store(Index i, const Point<Real>& point) const { store_point<Real, vector_bytes>(point, places(i)); }

 private:
  auto places(Index i) const {
    return [first = start + offsets[i]](int k) { return first + k * vector_bytes; };
  }
};

template <class Real>
class ScatteredLines {
 public:
  ScatteredLines(const BatchLines& lines, Index stride, const Index* offsets = nullptr)
      : stride_(stride), offsets_(offsets) {
    unrolled<batch_lines<Real>>([&](auto line) { starts_[line] = lines.starts[line]; });
  }

  Point<Real> load(Index i) const { return load_point<Real, value_bytes>(places(i)); }
  void store(Index i, const Point<Real>& point) const { store_point<Real, value_bytes>(point, places(i)); }

  /// In order, which spares the cache where lines lie a power of two apart.
  void load_all(Index count, const auto to, Vector<Real> factor) const {
    Index i = 0;
    if constexpr (value_bytes == 8) {
      for (; stride_ == 8 && i + 2 <= count; i += 2) {
        const auto pairs = [&](int lane) { return load_pieces<Real, 16>(pair_places(lane, i)); };
        Point<Real> first{pairs(0), pairs(1)};
        Point<Real> second{pairs(2), pairs(3)};
        transpose(first, second);
        to.store(i, first * factor);
        to.store(i + 1, second * factor);
      }
    }
    for (; i < count; ++i) to.store(i, load(i) * factor);
  }
  void store_all(Index count, const auto from) const {
    Index i = 0;
    if constexpr (value_bytes == 8) {
      for (; stride_ == 8 && i + 2 <= count; i += 2) {
        Point<Real> first = from.load(i);
        Point<Real> second = from.load(i + 1);
        transpose(first, second);
        store_pieces<Real, 16>(first.re, pair_places(0, i));
        store_pieces<Real, 16>(first.im, pair_places(1, i));
        store_pieces<Real, 16>(second.re, pair_places(2, i));
        store_pieces<Real, 16>(second.im, pair_places(3, i));
      }
    }
    for (; i < count; ++i) store(i, from.load(i));
  }

 private:
  static constexpr int value_bytes = 2 * sizeof(Real);

  auto places(Index i) const {
    return [this, offset = offsets_ != nullptr ? offsets_[i] : i * stride_](int line) {
      return starts_[line] + offset;
    };
  }
  /// Sixteen bytes hold two values of a contiguous complex64 line. These are of every fourth lane's line.
  auto pair_places(int lane, Index i) const {
    return [this, line = lane % 2 + lane / 2 * batch_lines<Real> / 2, i](int k) {
      return starts_[line + 2 * k] + i * value_bytes;
    };
  }
  /// Each 16 bytes of the four vectors are the rows of a 4x4 matrix.
  static void transpose(Point<float>& first, Point<float>& second) {
    interleave_lanes(first.re, second.re);
    interleave_lanes(first.im, second.im);
    interleave_lanes(first.re, first.im);
    interleave_lanes(second.re, second.im);
  }

  std::array<std::byte*, batch_lines<Real>> starts_;
  Index stride_;
  const Index* offsets_;
};

}  // namespace
}  // namespace bigfft::detail
