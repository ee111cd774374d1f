#pragma once

#include <cstring>

#include "engines/cpu/batch_kernel.hpp"
#include "engines/cpu/butterflies.hpp"

// The ways to load and store point i of a batch. Only for code that is compiled for AVX2 and FMA.
namespace bigfft::detail::avx2 {

/// A complex value of each line as memory has them: in the order of the lines, with their parts together.
struct Interleaved {
  __m256d low;
  __m256d high;
};

// These shuffle the lines among the lanes, and back.
template <class Real>
Point<Real> separated(const Interleaved& values) {
  if constexpr (sizeof(Real) == 8) {
    return {_mm256_unpacklo_pd(values.low, values.high), _mm256_unpackhi_pd(values.low, values.high)};
  } else {
    const __m256 low = _mm256_castpd_ps(values.low);
    const __m256 high = _mm256_castpd_ps(values.high);
    return {_mm256_shuffle_ps(low, high, 0x88), _mm256_shuffle_ps(low, high, 0xdd)};
  }
}
inline Interleaved interleaved(const Point<double>& point) {
  return {_mm256_unpacklo_pd(point.re, point.im), _mm256_unpackhi_pd(point.re, point.im)};
}
inline Interleaved interleaved(const Point<float>& point) {
  return {_mm256_castps_pd(_mm256_unpacklo_ps(point.re, point.im)),
          _mm256_castps_pd(_mm256_unpackhi_ps(point.re, point.im))};
}

template <class Real>
struct InBuffer {
  Point<Real>* points;

  Point<Real> load(Index i) const { return points[i]; }
  void store(Index i, const Point<Real>& point) const { points[i] = point; }
};

struct EvenOffsets {
  Index stride;

  Index operator[](Index i) const { return i * stride; }
};

template <class Real, class Offsets = EvenOffsets>
struct AdjacentLines {
  std::byte* start;
  Offsets offsets;

  Point<Real> load(Index i) const {
    const auto* at = reinterpret_cast<const double*>(start + offsets[i]);
    return separated<Real>({_mm256_loadu_pd(at), _mm256_loadu_pd(at + 4)});
  }
  void store(Index i, const Point<Real>& point) const {
    auto* at = reinterpret_cast<double*>(start + offsets[i]);
    const Interleaved values = interleaved(point);
    _mm256_storeu_pd(at, values.low);
    _mm256_storeu_pd(at + 4, values.high);
  }
};

template <class Real>
struct ScatteredLines {
  using Vector = typename Point<Real>::Vector;
  static constexpr int half = BatchLines<Real>::count / 2;
  std::array<std::byte*, 2 * half> starts;
  Index stride;
  const Index* offsets = nullptr;

  Point<Real> load(Index i) const { return separated<Real>({gather(0, i), gather(half, i)}); }
  void store(Index i, const Point<Real>& point) const {
    const Interleaved values = interleaved(point);
    scatter(0, i, values.low);
    scatter(half, i, values.high);
  }

  /// In order, which spares the cache where lines lie a power of two apart.
  void load_all(Index count, Point<Real>* buffer, Vector factor) const {
    Index i = 0;
    if constexpr (half == 4) {
      for (; stride == 8 && i + 2 <= count; i += 2) {
        const Interleaved even{load_pairs(0, i), load_pairs(4, i)};
        const Interleaved odd{load_pairs(1, i), load_pairs(5, i)};
        buffer[i] = separated<Real>(firsts(even, odd)) * factor;
        buffer[i + 1] = separated<Real>(seconds(even, odd)) * factor;
      }
    }
    for (; i < count; ++i) buffer[i] = load(i) * factor;
  }
  void store_all(Index count, const Point<Real>* buffer, const std::uint16_t* place_of) const {
    Index i = 0;
    if constexpr (half == 4) {
      for (; stride == 8 && i + 2 <= count; i += 2) {
        const Interleaved first = interleaved(buffer[place_of[i]]);
        const Interleaved second = interleaved(buffer[place_of[i + 1]]);
        store_pairs(0, i, firsts(first, second));
        store_pairs(1, i, seconds(first, second));
      }
    }
    for (; i < count; ++i) store(i, buffer[place_of[i]]);
  }

 private:
  std::byte* place(int line, Index i) const {
    return starts[line] + (offsets != nullptr ? offsets[i] : i * stride);
  }
  double* at(int line, Index i) const { return reinterpret_cast<double*>(place(line, i)); }

  /// Half a vector holds two neighbouring values of a contiguous complex64 line. These take `line` and the
  /// next but one.
  __m256d load_pairs(int line, Index i) const { return _mm256_loadu2_m128d(at(line + 2, i), at(line, i)); }
  void store_pairs(int line, Index i, const Interleaved& values) const {
    _mm256_storeu2_m128d(at(line + 2, i), at(line, i), values.low);
    _mm256_storeu2_m128d(at(line + 6, i), at(line + 4, i), values.high);
  }
  static Interleaved firsts(const Interleaved& a, const Interleaved& b) {
    return {_mm256_unpacklo_pd(a.low, b.low), _mm256_unpacklo_pd(a.high, b.high)};
  }
  static Interleaved seconds(const Interleaved& a, const Interleaved& b) {
    return {_mm256_unpackhi_pd(a.low, b.low), _mm256_unpackhi_pd(a.high, b.high)};
  }

  __m256d gather(int first, Index i) const {
    if constexpr (half == 2) {
      return _mm256_loadu2_m128d(at(first + 1, i), at(first, i));
    } else {
      const auto value = [&](int line) {
        double bits = 0;
        std::memcpy(&bits, place(first + line, i), sizeof bits);
        return splat(bits);
      };
      return _mm256_blend_pd(_mm256_blend_pd(value(0), value(1), 2), _mm256_blend_pd(value(2), value(3), 8),
                             12);
    }
  }
  void scatter(int first, Index i, __m256d values) const {
    if constexpr (half == 2) {
      _mm256_storeu2_m128d(at(first + 1, i), at(first, i), values);
    } else {
      unrolled<4>([&](auto line) {
        const double bits = values[int{line}];
        std::memcpy(place(first + line, i), &bits, sizeof bits);
      });
    }
  }
};

}  // namespace bigfft::detail::avx2
