#pragma once

#include <complex>
#include <numbers>

#include "job/job.hpp"

namespace bigfft::detail {

/// A cosine or sine transform by SciPy's definition, with nothing of how the engines compute it: point j adds
/// amplitude(k, j) times the real part of phase(k, j) to mode k.
class TrigTerms {
 public:
  explicit TrigTerms(const Transform& step) : rule_(step.trig_rule()), period_(step.period()) {}

  std::complex<double> phase(Index k, Index j) const {
    const int whole = rule_.sine ? 2 : 0;
    const __int128_t mode = 2 * k + (rule_.type >= 3 ? 1 : whole);
    const __int128_t point = 2 * j + (rule_.type % 2 == 0 ? 1 : whole);
    const Index quarters = 4 * period_;
    const auto turns =
        static_cast<long double>((mode * point + (rule_.sine ? 3 * period_ : 0)) % quarters) / quarters;
    return std::complex<double>(std::polar(1.0L, 2 * std::numbers::pi_v<long double> * turns));
  }

  double amplitude(Index k, Index j) const {
    const double of_point = rule_.type % 2 == 0 || !is_end(j) ? 2
                            : rule_.orthogonal                ? std::numbers::sqrt2
                                                              : 1;
    return rule_.orthogonal && rule_.type <= 2 && is_end(k) ? of_point / std::numbers::sqrt2 : of_point;
  }

 private:
  /// Whether it lies on a mirror, and so has no image.
  bool is_end(Index i) const {
    if (rule_.type == 1) return !rule_.sine && (i == 0 || i == rule_.n - 1);
    return i == (rule_.sine ? rule_.n - 1 : 0);
  }

  TrigRule rule_;
  Index period_;
};

}  // namespace bigfft::detail
