#pragma once

#include <immintrin.h>

#include <complex>
#include <numbers>

#include "support/numbers.hpp"

// Only for code that is compiled for AVX2 and FMA.
namespace bigfft::detail::avx2 {

inline __m256 splat(float value) { return _mm256_set1_ps(value); }
inline __m256d splat(double value) { return _mm256_set1_pd(value); }
/// c + a b and c - a b, rounded once.
inline __m256 add_product(__m256 c, __m256 a, __m256 b) { return _mm256_fmadd_ps(a, b, c); }
inline __m256d add_product(__m256d c, __m256d a, __m256d b) { return _mm256_fmadd_pd(a, b, c); }
inline __m256 subtract_product(__m256 c, __m256 a, __m256 b) { return _mm256_fnmadd_ps(a, b, c); }
inline __m256d subtract_product(__m256d c, __m256d a, __m256d b) { return _mm256_fnmadd_pd(a, b, c); }

/// One complex value of each line of a batch.
template <class Real>
struct Point {
  using Vector = decltype(splat(Real()));
  Vector re;
  Vector im;

  Point operator+(const Point& b) const { return {re + b.re, im + b.im}; }
  Point operator-(const Point& b) const { return {re - b.re, im - b.im}; }
  Point operator*(Vector factor) const { return {re * factor, im * factor}; }
  Point operator*(const std::complex<Real>& root) const {
    const Vector c = splat(root.real());
    const Vector s = splat(root.imag());
    return {subtract_product(re * c, im, s), add_product(im * c, re, s)};
  }
  Point plus(const Point& b, Vector factor) const {
    return {add_product(re, b.re, factor), add_product(im, b.im, factor)};
  }
  Point minus(const Point& b, Vector factor) const {
    return {subtract_product(re, b.re, factor), subtract_product(im, b.im, factor)};
  }
  Point plus_i(const Point& b) const { return {re - b.im, im + b.re}; }
  Point minus_i(const Point& b) const { return {re + b.im, im - b.re}; }
};

/// Calls body(0) to body(Count - 1) with constants, so that small arrays can stay in registers.
template <int Count, class Body>
void unrolled(const Body& body) {
  [&]<int... I>(std::integer_sequence<int, I...>) { (body(std::integral_constant<int, I>()), ...); }
  (std::make_integer_sequence<int, Count>());
}

template <class Real>
void butterfly4(Point<Real>& a, Point<Real>& b, Point<Real>& c, Point<Real>& d) {
  const Point<Real> even_sum = a + c;
  const Point<Real> even_difference = a - c;
  const Point<Real> odd_sum = b + d;
  const Point<Real> odd_difference = b - d;
  a = even_sum + odd_sum;
  b = even_difference.minus_i(odd_difference);
  c = even_sum - odd_sum;
  d = even_difference.plus_i(odd_difference);
}

template <class Real>
void butterfly8(std::array<Point<Real>, 8>& x) {
  butterfly4(x[0], x[2], x[4], x[6]);
  butterfly4(x[1], x[3], x[5], x[7]);
  const auto diagonal = splat(std::numbers::sqrt2_v<Real> / 2);
  const Point<Real> first = x[3].minus_i(x[3]);
  const Point<Real> third = x[7].plus_i(x[7]);
  x = {x[0] + x[1], x[2].plus(first, diagonal),  x[4].minus_i(x[5]), x[6].minus(third, diagonal),
       x[0] - x[1], x[2].minus(first, diagonal), x[4].plus_i(x[5]),  x[6].plus(third, diagonal)};
}

/// Results k and Radix - k share their sums of cosines and of sines.
template <int Radix, class Real>
void odd_butterfly(std::array<Point<Real>, Radix>& x, const std::complex<Real>* roots, Index root_step) {
  constexpr int pairs = Radix / 2;
  std::array<Point<Real>, pairs> sums;
  std::array<Point<Real>, pairs> differences;
  const Point<Real> first = x[0];
  unrolled<pairs>([&](auto j) {
    sums[j] = x[j + 1] + x[Radix - 1 - j];
    differences[j] = x[j + 1] - x[Radix - 1 - j];
    x[0] = x[0] + sums[j];
  });
  unrolled<pairs>([&](auto k) {
    Point<Real> cosines = first;
    Point<Real> sines{};
    unrolled<pairs>([&](auto j) {
      const std::complex<Real>& root = roots[(j + 1) * (k + 1) % Radix * root_step];
      cosines = cosines.plus(sums[j], splat(root.real()));
      sines = sines.plus(differences[j], splat(root.imag()));
    });
    x[k + 1] = cosines.plus_i(sines);
    x[Radix - 1 - k] = cosines.minus_i(sines);
  });
}

/// The forward DFT of `x`. Every `root_step`-th of `roots` is a root of unity of that order.
template <int Radix, class Real>
void butterfly(std::array<Point<Real>, Radix>& x, const std::complex<Real>* roots, Index root_step) {
  if constexpr (Radix == 2) x = {x[0] + x[1], x[0] - x[1]};
  if constexpr (Radix == 4) butterfly4(x[0], x[1], x[2], x[3]);
  if constexpr (Radix == 8) butterfly8(x);
  if constexpr (Radix % 2 == 1 && Radix > 1) odd_butterfly<Radix>(x, roots, root_step);
}

}  // namespace bigfft::detail::avx2
