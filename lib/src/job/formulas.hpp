#pragma once

#include <array>
#include <variant>

#include "job/frequency.hpp"

// The library's own pointwise steps. Both engines have one loop that runs any of them, so a new one is a
// struct here and an alternative of `Formula`.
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
};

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

struct Copy : FormulaDefaults {
  static constexpr const char* name = "copy";
  static constexpr Terms terms = Terms::none;

  template <class Real>
  BIGFFT_HOST_DEVICE Value<Real> operator()(Value<Real> a, Value<Real> /*b*/, double /*position*/) const {
    return a;
  }
};

struct Product : FormulaDefaults {
  static constexpr const char* name = "product with the kernel";
  static constexpr int inputs = 2;
  static constexpr Terms terms = Terms::none;

  template <class Real>
  BIGFFT_HOST_DEVICE Value<Real> operator()(Value<Real> a, Value<Real> b, double /*position*/) const {
    return a.times(b);
  }
};

/// Multiplies by exp(exponent |f|^2).
struct GaussianGain : FormulaDefaults {
  static constexpr const char* name = "Gaussian gain";
  static constexpr Terms terms = Terms::product;
  double exponent = 0;

  std::array<double, 1> parameters() const { return {exponent}; }
  BIGFFT_HOST_DEVICE double term(const FrequencyAxis& axis, Index k) const {
    const double f2 = axis.squared(k);
    return f2 > 0 ? exp(exponent * f2) : 1;
  }
  template <class Real>
  BIGFFT_HOST_DEVICE Value<Real> operator()(Value<Real> a, Value<Real> /*b*/, double gain) const {
    // The far tail would give subnormal numbers, on which a CPU crawls.
    constexpr double negligible = sizeof(Real) == sizeof(float) ? 1e-20 : 1e-100;
    return a.times(gain < negligible ? 0 : gain);
  }
};

/// Keeps above < |f|^2 <= up_to.
struct BandGain : FormulaDefaults {
  static constexpr const char* name = "band gain";
  double above = -1;
  double up_to = HUGE_VAL;

  std::array<double, 2> parameters() const { return {above, up_to}; }
  template <class Real>
  BIGFFT_HOST_DEVICE Value<Real> operator()(Value<Real> a, Value<Real> /*b*/, double f2) const {
    return a.times(f2 > above && f2 <= up_to ? 1.0 : 0.0);
  }
};

/// Multiplies by numerator / |f|^2, and the mean by 0.
struct PoissonGain : FormulaDefaults {
  static constexpr const char* name = "Poisson gain";
  double numerator = 0;

  std::array<double, 1> parameters() const { return {numerator}; }
  template <class Real>
  BIGFFT_HOST_DEVICE Value<Real> operator()(Value<Real> a, Value<Real> /*b*/, double f2) const {
    return a.times(f2 > 0 ? numerator / f2 : 0.0);
  }
};

using Formula = std::variant<Copy, Product, GaussianGain, BandGain, PoissonGain>;

}  // namespace bigfft::detail
