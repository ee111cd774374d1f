#pragma once

#include <array>
#include <numbers>
#include <variant>

#include "job/imaging_formulas.hpp"

// The library's own pointwise steps. Both engines have one loop that runs any of them, so a new one is a
// struct here and an alternative of `Formula`.
namespace bigfft::detail {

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
    return a.times(gain < negligible<Real> ? 0 : gain);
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

/// Multiplies by numerator / (|f|^2 + screening), and by 0 where that has no value.
struct PoissonGain : FormulaDefaults {
  static constexpr const char* name = "Poisson gain";
  double numerator = 0;
  double screening = 0;
  bool differences = false;  ///< |f|^2 is what second differences make of it.

  std::array<double, 3> parameters() const { return {numerator, screening, differences ? 1.0 : 0.0}; }
  BIGFFT_HOST_DEVICE double term(const FrequencyAxis& axis, Index k) const {
    if (!differences) return axis.squared(k);
    const double angle = std::numbers::pi / static_cast<double>(axis.length);
    const double f = sin(angle * axis.mode(k)) / angle * axis.step;
    return f * f;
  }
  template <class Real>
  BIGFFT_HOST_DEVICE Value<Real> operator()(Value<Real> a, Value<Real> /*b*/, double f2) const {
    return a.times(f2 + screening > 0 ? numerator / (f2 + screening) : 0.0);
  }
};

/// The smooth part of the free-space Green's function: -volume erf(r / width) / (4 pi r). Its "frequencies"
/// are distances.
struct FarPotential : FormulaDefaults {
  static constexpr const char* name = "Green's function";
  static constexpr int inputs = 0;
  double width = 1;
  double volume = 1;

  std::array<double, 2> parameters() const { return {width, volume}; }
  template <class Real>
  BIGFFT_HOST_DEVICE Value<Real> operator()(Value<Real> /*a*/, Value<Real> /*b*/, double r2) const {
    const double r = sqrt(r2);
    const double inverse = r > 0 ? erf(r / width) / r : 2 * std::numbers::inv_sqrtpi / width;
    return {static_cast<Real>(-volume / (4 * std::numbers::pi) * inverse), 0};
  }
};

/// Multiplies by the spectrum of a `FarPotential`, which is the second input, plus that of the rest of the
/// Green's function, which is known exactly.
struct FreeSpaceGain : FormulaDefaults {
  static constexpr const char* name = "free-space gain";
  static constexpr int inputs = 2;
  double width = 1;
  double factor = 1;

  std::array<double, 2> parameters() const { return {width, factor}; }
  template <class Real>
  BIGFFT_HOST_DEVICE Value<Real> operator()(Value<Real> a, Value<Real> far, double f2) const {
    constexpr double negligible =
        sizeof(Real) == sizeof(float) ? 18 : 38;  // Beyond it, exp(-x) is rounded away.
    const double x = std::numbers::pi * std::numbers::pi * width * width * f2;
    const double near = x > negligible ? 1 / x : x > 0 ? (1 - exp(-x)) / x : 1;
    return a.times(factor * (far.real - width * width / 4 * near));
  }
};

/// Between the two transforms of a split axis: multiplies by exp(i pi turns j k), for its two indices.
struct Twiddle : FormulaDefaults {
  static constexpr const char* name = "twiddle";
  static constexpr Terms terms = Terms::product;
  double turns = 0;

  std::array<double, 1> parameters() const { return {turns}; }
  BIGFFT_HOST_DEVICE static double term(const FrequencyAxis& axis, Index k) {
    return axis.step != 0 ? static_cast<double>(k) : 1;
  }
  template <class Real>
  BIGFFT_HOST_DEVICE Value<Real> operator()(Value<Real> a, Value<Real> /*b*/, double jk) const {
    // The product is exact, so the angle is right to a double's precision however long the line.
    const double angle = M_PI * (turns * jk);
    return a.times(Value<Real>{static_cast<Real>(cos(angle)), static_cast<Real>(sin(angle))});
  }
};

/// Makes the real part of a complex inverse transform that of a half spectrum: each mode counts for its
/// conjugate too, and what lies past the half is 0, whatever was there.
struct HalfWeights : FormulaDefaults {
  static constexpr const char* name = "weights of a half spectrum";
  double length = 0;

  std::array<double, 1> parameters() const { return {length}; }
  BIGFFT_HOST_DEVICE static double term(const FrequencyAxis& axis, Index k) {
    return axis.step * static_cast<double>(k);
  }
  template <class Real>
  BIGFFT_HOST_DEVICE Value<Real> operator()(Value<Real> a, Value<Real> /*b*/, double k) const {
    return 2 * k > length ? Value<Real>() : a.times(k == 0 || 2 * k == length ? 1.0 : 2.0);
  }
};

using Formula =
    std::variant<Copy, Product, Twiddle, HalfWeights, GaussianGain, BandGain, PoissonGain, FarPotential,
                 FreeSpaceGain, ConjugateProduct, PhaseProduct, ButterworthGain, HannWindow, NyquistMix, Ones,
                 SumInRange, Quotient, LitPixels, ImageRatio, EstimateUpdate>;

}  // namespace bigfft::detail
