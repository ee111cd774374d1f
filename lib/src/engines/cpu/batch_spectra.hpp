#pragma once

#include "engines/cpu/batch_kernel.hpp"
#include "engines/cpu/butterflies.hpp"

// Between the transforms of a real line's runs and its half spectrum.
namespace bigfft::detail {
namespace {

/// Twice the transforms of a run's real and of its imaginary parts at k, from the run's own at k and -k.
template <class Real>
std::array<Point<Real>, 2> separated(const Point<Real>& a, const Point<Real>& b) {
  return {{{a.re + b.re, a.im - b.im}, {a.im + b.im, b.re - a.re}}};
}

/// The run's transform at -k, from those of its parts at k.
template <class Real>
Point<Real> joined_opposite(const Point<Real>& even, const Point<Real>& odd) {
  return {even.re + odd.im, odd.re - even.im};
}

/// For an even length.
template <class Real, class To>
void split_halves(const BatchPlan<Real>& plan, const Point<Real>* buffer, const To to) {
  const Index run = plan.run;
  const std::uint16_t* place_of = plan.place_of.data();
  const std::complex<Real>* roots = plan.roots.data();
  for (Index k = 0; k <= run / 2; ++k) {
    const auto [even, unturned] = separated(buffer[place_of[k]], buffer[place_of[k == 0 ? 0 : run - k]]);
    const Point<Real> odd = unturned * roots[k];
    to.store(run - k, {even.re - odd.re, odd.im - even.im});
    to.store(k, even + odd);
  }
}

/// The reverse of `split_halves`.
template <class Real, class From>
void merge_halves(const BatchPlan<Real>& plan, const From from, Point<Real>* buffer) {
  const Index run = plan.run;
  const std::complex<Real>* roots = plan.roots.data();
  for (Index k = 0; k <= run / 2; ++k) {
    Point<Real> a = from.load(k);
    Point<Real> b = from.load(run - k);
    // As NumPy does, whatever they hold.
    if (k == 0) a.im = b.im = splat(Real());
    const Point<Real> even{a.re + b.re, a.im - b.im};
    const Point<Real> odd = Point<Real>{a.re - b.re, a.im + b.im} * std::conj(roots[k]);
    buffer[run - k] = joined_opposite(even, odd);
    buffer[k] = even.plus_i(odd);
  }
}

/// For an odd length, in place. A butterfly gives every run-th value of the full spectrum. Those in its upper
/// half are the conjugates of values that no other butterfly gives.
template <int Parts, class Real>
[[gnu::flatten, gnu::noinline]] void split_parts(const BatchPlan<Real>& plan, Point<Real>* buffer) {
  const Index run = plan.run;
  const std::uint16_t* place_of = plan.place_of.data();
  const std::complex<Real>* roots = plan.roots.data();
  const Roots<Parts, Real> own_roots(plan.roots);
  for (Index k = 0; k <= run / 2; ++k) {
    Point<Real>* here = buffer + place_of[k];
    Point<Real>* opposite = buffer + place_of[k == 0 ? 0 : run - k];
    std::array<Point<Real>, Parts> x;
    unrolled<Parts>([&](auto part) {
      x[part] = separated(here[part / 2 * run], opposite[part / 2 * run])[part % 2];
      if (part > 0) x[part] = x[part] * roots[part * k];
    });
    butterfly<Parts>(x, own_roots);
    // For k = 0 the two are one place, and the second loop corrects the first.
    unrolled<Parts / 2>([&](auto q) { opposite[q * run] = x[Parts - 1 - q].conjugate(); });
    unrolled<Parts / 2 + 1>([&](auto q) { here[q * run] = x[q]; });
  }
}

/// The reverse of `split_parts`.
template <int Parts, class Real>
[[gnu::flatten, gnu::noinline]] void merge_parts(const BatchPlan<Real>& plan, Point<Real>* buffer) {
  const Index run = plan.run;
  const std::complex<Real>* roots = plan.roots.data();
  const Roots<Parts, Real> own_roots(plan.roots);
  // As NumPy does, whatever it holds.
  buffer[0].im = splat(Real());
  for (Index k = 0; k <= run / 2; ++k) {
    std::array<Point<Real>, Parts> x;
    unrolled<Parts>([&](auto q) {
      x[q] = q <= Parts / 2 ? buffer[q * run + k] : buffer[(Parts - q) * run - k].conjugate();
    });
    butterfly<Parts>(x, own_roots);
    const auto transform_of = [&](int part) {
      if (part == Parts) return Point<Real>::zero();
      return part == 0 ? x[0] : x[Parts - part] * std::conj(roots[part * k]);
    };
    unrolled<Parts / 2 + 1>([&](auto pair) {
      const Point<Real> even = transform_of(2 * pair);
      const Point<Real> odd = transform_of(2 * pair + 1);
      buffer[pair * run + (k == 0 ? 0 : run - k)] = joined_opposite(even, odd);
      buffer[pair * run + k] = even.plus_i(odd);
    });
  }
}

}  // namespace
}  // namespace bigfft::detail
