#pragma once

#include <immintrin.h>

// The functions of vectors_highway.hpp, for AVX2 alone, in a build that has no Highway.
namespace bigfft::detail {
namespace {

inline __m256 splat(float value) { return _mm256_set1_ps(value); }
inline __m256d splat(double value) { return _mm256_set1_pd(value); }

template <class Real>
using Vector = decltype(splat(Real()));

inline __m256 add_product(__m256 c, __m256 a, __m256 b) { return _mm256_fmadd_ps(a, b, c); }
inline __m256d add_product(__m256d c, __m256d a, __m256d b) { return _mm256_fmadd_pd(a, b, c); }
inline __m256 subtract_product(__m256 c, __m256 a, __m256 b) { return _mm256_fnmadd_ps(a, b, c); }
inline __m256d subtract_product(__m256d c, __m256d a, __m256d b) { return _mm256_fnmadd_pd(a, b, c); }

template <class Real, int Piece>
Vector<Real> load_pieces(const auto& place) {
  const auto at = [&](int k) { return reinterpret_cast<const __m128i*>(place(k)); };
  const auto pair = [&](int k) {
    return _mm_unpacklo_epi64(_mm_loadu_si64(at(k)), _mm_loadu_si64(at(k + 1)));
  };
  if constexpr (Piece == 32) return Vector<Real>(_mm256_loadu_si256(reinterpret_cast<const __m256i*>(at(0))));
  if constexpr (Piece == 16) return Vector<Real>(_mm256_loadu2_m128i(at(1), at(0)));
  if constexpr (Piece == 8) return Vector<Real>(_mm256_set_m128i(pair(2), pair(0)));
}

template <class Real, int Piece>
void store_pieces(Vector<Real> values, const auto& place) {
  const auto at = [&](int k) { return reinterpret_cast<__m128i*>(place(k)); };
  const auto pair = [&](int k, __m128i half) {
    _mm_storel_pi(reinterpret_cast<__m64*>(at(k)), _mm_castsi128_ps(half));
    _mm_storeh_pi(reinterpret_cast<__m64*>(at(k + 1)), _mm_castsi128_ps(half));
  };
  const auto bits = __m256i(values);
  if constexpr (Piece == 32) _mm256_storeu_si256(reinterpret_cast<__m256i*>(at(0)), bits);
  if constexpr (Piece == 16) _mm256_storeu2_m128i(at(1), at(0), bits);
  if constexpr (Piece == 8) {
    pair(0, _mm256_castsi256_si128(bits));
    pair(2, _mm256_extracti128_si256(bits, 1));
  }
}

inline void interleave_lanes(__m256& a, __m256& b) {
  const __m256 lower = _mm256_unpacklo_ps(a, b);
  b = _mm256_unpackhi_ps(a, b);
  a = lower;
}
inline void interleave_lanes(__m256d& a, __m256d& b) {
  const __m256d lower = _mm256_unpacklo_pd(a, b);
  b = _mm256_unpackhi_pd(a, b);
  a = lower;
}
inline void deinterleave_lanes(__m256& a, __m256& b) {
  const __m256 evens = _mm256_shuffle_ps(a, b, 0x88);
  b = _mm256_shuffle_ps(a, b, 0xdd);
  a = evens;
}
inline void deinterleave_lanes(__m256d& a, __m256d& b) { interleave_lanes(a, b); }

}  // namespace
}  // namespace bigfft::detail
