#pragma once

#include <array>
#include <complex>
#include <numbers>
#include <vector>

#include "support/numbers.hpp"

#ifdef BIGFFT_HIGHWAY
#include "engines/cpu/vectors_highway.hpp"
#else
#include "engines/cpu/vectors_avx2.hpp"
#endif

namespace bigfft::detail {
namespace {

/// One complex value of each line of a batch.
template <class Real>
struct Point {
  Vector<Real> re;
  Vector<Real> im;

  static Point zero() { return {splat(Real()), splat(Real())}; }

  Point operator+(const Point& b) const { return {re + b.re, im + b.im}; }
  Point operator-(const Point& b) const { return {re - b.re, im - b.im}; }
  Point operator*(Vector<Real> factor) const { return {re * factor, im * factor}; }
  Point operator*(const std::complex<Real>& root) const {
    const Vector<Real> c = splat(root.real());
    const Vector<Real> s = splat(root.imag());
    return {subtract_product(re * c, im, s), add_product(im * c, re, s)};
  }
  Point plus(const Point& b, Vector<Real> factor) const {
    return {add_product(re, b.re, factor), add_product(im, b.im, factor)};
  }
  Point minus(const Point& b, Vector<Real> factor) const {
    return {subtract_product(re, b.re, factor), subtract_product(im, b.im, factor)};
  }
  Point conjugate() const { return {re, splat(Real()) - im}; }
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

/// The roots of unity of a butterfly's order, from those of a multiple of it.
template <int Radix, class Real>
struct Roots {
  explicit Roots(const std::vector<std::complex<Real>>& all) {
    unrolled<Radix / 2 + 1>([&](auto k) {
      cosines[k] = all[k * all.size() / Radix].real();
      sines[k] = all[k * all.size() / Radix].imag();
    });
  }

  std::array<Real, Radix / 2 + 1> cosines;
  std::array<Real, Radix / 2 + 1> sines;
};

/// Results k and Radix - k share their sums of cosines and of sines.
template <int Radix, class Real>
void odd_butterfly(std::array<Point<Real>, Radix>& x, const Roots<Radix, Real>& roots) {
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
    Point<Real> cosines = first.plus(sums[0], splat(roots.cosines[k + 1]));
    Point<Real> sines = differences[0] * splat(roots.sines[k + 1]);
    unrolled<pairs - 1>([&](auto before) {
      const int j = before + 1;
      const int turn = (j + 1) * (k + 1) % Radix;
      const int root = turn <= pairs ? turn : Radix - turn;
      const Vector<Real> sine = splat(roots.sines[root]);
      cosines = cosines.plus(sums[j], splat(roots.cosines[root]));
      if (turn != 0)
        sines = turn == root ? sines.plus(differences[j], sine) : sines.minus(differences[j], sine);
    });
    x[k + 1] = cosines.plus_i(sines);
    x[Radix - 1 - k] = cosines.minus_i(sines);
  });
}

/// The forward DFT of `x`.
template <int Radix, class Real>
void butterfly(std::array<Point<Real>, Radix>& x, const Roots<Radix, Real>& roots) {
  if constexpr (Radix == 2) x = {x[0] + x[1], x[0] - x[1]};
  if constexpr (Radix == 4) butterfly4(x[0], x[1], x[2], x[3]);
  if constexpr (Radix == 8) butterfly8(x);
  if constexpr (Radix % 2 == 1 && Radix > 1) odd_butterfly<Radix>(x, roots);
}

}  // namespace
}  // namespace bigfft::detail
