#pragma once

#include <array>

#include "job/frequency.hpp"

namespace bigfft::detail {

/// An element of any array. A real one has no imaginary part when read, and loses it when written.
template <class Real>
struct Value {
  Real real = 0;
  Real imaginary = 0;

  BIGFFT_HOST_DEVICE Value times(double factor) const {
    return {static_cast<Real>(real * factor), static_cast<Real>(imaginary * factor)};
  }
  BIGFFT_HOST_DEVICE Value times(Value other) const {
    return {real * other.real - imaginary * other.imaginary, real * other.imaginary + imaginary * other.real};
  }
  BIGFFT_HOST_DEVICE double magnitude() const {
    const double squared = double{real} * real + double{imaginary} * imaginary;
    return squared > 1e-290 && squared < 1e290 ? sqrt(squared) : hypot(double{real}, double{imaginary});
  }
};

/// Smaller factors would give subnormal numbers, on which a CPU crawls.
template <class Real>
constexpr double negligible = sizeof(Real) == sizeof(float) ? 1e-20 : 1e-100;

/// A formula knows an element's position as one number: the sum or the product of a term for each axis. The
/// engines then work out most terms once for each row.
enum class Terms { none, sum, product };

/// What a formula has unless it says otherwise.
struct FormulaDefaults {
  static constexpr int inputs = 1;
  static constexpr Terms terms = Terms::sum;
  BIGFFT_HOST_DEVICE static double term(const FrequencyAxis& axis, Index k) { return axis.squared(k); }
  /// All that tells two of its kind apart.
  static std::array<double, 0> parameters() { return {}; }
};

template <class F>
BIGFFT_HOST_DEVICE double combined(double a, double b) {
  return F::terms == Terms::product ? a * b : a + b;
}
template <class F>
constexpr double no_terms = F::terms == Terms::product ? 1 : 0;

}  // namespace bigfft::detail
