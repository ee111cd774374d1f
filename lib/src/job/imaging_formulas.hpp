#pragma once

#include <numbers>

#include "job/formula_basics.hpp"

// The pointwise steps of correlation, deconvolution, resampling and windows.
namespace bigfft::detail {

struct ConjugateProduct : FormulaDefaults {
  static constexpr const char* name = "product with the conjugate";
  static constexpr int inputs = 2;
  static constexpr Terms terms = Terms::none;

  template <class Real>
  BIGFFT_HOST_DEVICE Value<Real> operator()(Value<Real> a, Value<Real> b, double /*position*/) const {
    return a.times(Value<Real>{b.real, -b.imaginary});
  }
};

/// The same over its magnitude, or 0.
struct PhaseProduct : FormulaDefaults {
  static constexpr const char* name = "phase difference";
  static constexpr int inputs = 2;
  static constexpr Terms terms = Terms::none;

  template <class Real>
  BIGFFT_HOST_DEVICE static Value<Real> phase(Value<Real> a) {
    const double magnitude = a.magnitude();
    if (magnitude == 0) return {};
    return {static_cast<Real>(a.real / magnitude), static_cast<Real>(a.imaginary / magnitude)};
  }
  template <class Real>
  BIGFFT_HOST_DEVICE Value<Real> operator()(Value<Real> a, Value<Real> b, double position) const {
    return ConjugateProduct()(phase(a), phase(b), position);
  }
};

/// A `BandGain` with soft edges.
struct ButterworthGain : FormulaDefaults {
  static constexpr const char* name = "Butterworth gain";
  double above = -1;
  double up_to = HUGE_VAL;
  int order = 1;

  std::array<double, 3> parameters() const { return {above, up_to, static_cast<double>(order)}; }
  /// 1 / (1 + ratio^order)
  BIGFFT_HOST_DEVICE double edge(double ratio) const {
    double power = 1;
    for (int left = order; left > 0; left /= 2, ratio *= ratio) power *= left % 2 == 1 ? ratio : 1;
    return 1 / (1 + power);
  }
  template <class Real>
  BIGFFT_HOST_DEVICE Value<Real> operator()(Value<Real> a, Value<Real> /*b*/, double f2) const {
    if (f2 == 0) return a.times(above < 0 ? 1.0 : 0.0);
    const double gain = edge(f2 / up_to) * (above < 0 ? 1 : edge(above / f2));
    return a.times(gain < negligible<Real> ? 0 : gain);
  }
};

/// Periodic, with a mean square of 1. Of each axis it takes only the length.
struct HannWindow : FormulaDefaults {
  static constexpr const char* name = "Hann window";
  static constexpr Terms terms = Terms::product;

  BIGFFT_HOST_DEVICE static double term(const FrequencyAxis& axis, Index k) {
    if (axis.length == 1) return 1;
    const double wave = sin(std::numbers::pi * static_cast<double>(k) / static_cast<double>(axis.length));
    return wave * wave * sqrt(axis.length == 2 ? 2 : 8.0 / 3);
  }
  template <class Real>
  BIGFFT_HOST_DEVICE Value<Real> operator()(Value<Real> a, Value<Real> /*b*/, double weight) const {
    return a.times(weight);
  }
};

/// The first input, but weight * (a + b) at two indices of the one axis that has a step.
struct NyquistMix : FormulaDefaults {
  static constexpr const char* name = "Nyquist mode";
  static constexpr int inputs = 2;
  Index first = 0;
  Index second = 0;
  double weight = 1;

  std::array<double, 3> parameters() const {
    return {static_cast<double>(first), static_cast<double>(second), weight};
  }
  BIGFFT_HOST_DEVICE double term(const FrequencyAxis& axis, Index k) const {
    return k == first || k == second ? axis.step : 0;
  }
  template <class Real>
  BIGFFT_HOST_DEVICE Value<Real> operator()(Value<Real> a, Value<Real> b, double marked) const {
    return marked > 0 ? Value<Real>{a.real + b.real, a.imaginary + b.imaginary}.times(weight) : a;
  }
};

struct Ones : FormulaDefaults {
  static constexpr const char* name = "flat start";
  static constexpr int inputs = 0;
  static constexpr Terms terms = Terms::none;

  template <class Real>
  BIGFFT_HOST_DEVICE Value<Real> operator()(Value<Real> /*a*/, Value<Real> /*b*/, double /*position*/) const {
    return {1, 0};
  }
};

/// The first input, plus the second from index `begin` to `end` of the one axis that has a step.
struct SumInRange : FormulaDefaults {
  static constexpr const char* name = "fold";
  static constexpr int inputs = 2;
  Index begin = 0;
  Index end = 0;

  std::array<double, 2> parameters() const { return {static_cast<double>(begin), static_cast<double>(end)}; }
  BIGFFT_HOST_DEVICE double term(const FrequencyAxis& axis, Index k) const {
    return k >= begin && k < end ? axis.step : 0;
  }
  template <class Real>
  BIGFFT_HOST_DEVICE Value<Real> operator()(Value<Real> a, Value<Real> b, double marked) const {
    return marked > 0 ? Value<Real>{a.real + b.real, a.imaginary + b.imaginary} : a;
  }
};

/// Of real values, but 0 where the divisor is below `least`, and so mostly rounding.
struct Quotient : FormulaDefaults {
  static constexpr const char* name = "quotient";
  static constexpr int inputs = 2;
  static constexpr Terms terms = Terms::none;
  double least = 0;

  std::array<double, 1> parameters() const { return {least}; }
  template <class Real>
  BIGFFT_HOST_DEVICE Value<Real> operator()(Value<Real> a, Value<Real> b, double /*position*/) const {
    const bool counts = b.real >= static_cast<Real>(least);
    return {(counts ? a.real : 0) / (counts ? b.real : 1), 0};
  }
};

/// The image over the blurred estimate. Only rounding makes that negative, and where it is 0 no light of the
/// estimate arrives, so the ratio there has nothing to correct.
struct ImageRatio : FormulaDefaults {
  static constexpr const char* name = "ratio";
  static constexpr int inputs = 2;
  static constexpr Terms terms = Terms::none;

  template <class Real>
  BIGFFT_HOST_DEVICE Value<Real> operator()(Value<Real> blurred, Value<Real> image,
                                            double /*position*/) const {
    const Real light = image.real < 0 ? 0 : image.real;
    return {(blurred.real <= 0 ? 0 : light) / (blurred.real <= 0 ? 1 : blurred.real), 0};
  }
};

/// The image, but 0 where next to none of the PSF falls inside it. The ratio there would be so large that its
/// rounding spoilt all others.
struct LitPixels : FormulaDefaults {
  static constexpr const char* name = "lit pixels";
  static constexpr int inputs = 2;
  static constexpr Terms terms = Terms::none;
  double least = 0;

  std::array<double, 1> parameters() const { return {least}; }
  template <class Real>
  BIGFFT_HOST_DEVICE Value<Real> operator()(Value<Real> share, Value<Real> image, double /*position*/) const {
    return image.times(share.real < least ? 0.0 : 1.0);
  }
};

struct EstimateUpdate : FormulaDefaults {
  static constexpr const char* name = "update";
  static constexpr int inputs = 2;
  static constexpr Terms terms = Terms::none;

  template <class Real>
  BIGFFT_HOST_DEVICE Value<Real> operator()(Value<Real> factor, Value<Real> estimate,
                                            double /*position*/) const {
    const Real next = factor.real * estimate.real;
    // A fading value would stay the least subnormal number for good, and a CPU is slow on those.
    constexpr auto faintest = static_cast<Real>(sizeof(Real) == sizeof(float) ? 1e-42 : 1e-320);
    return {next < faintest ? 0 : next, 0};
  }
};

}  // namespace bigfft::detail
