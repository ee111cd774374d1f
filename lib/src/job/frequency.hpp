#pragma once

#include <cmath>

#include "support/numbers.hpp"

namespace bigfft::detail {

/// Within this relative distance, a frequency counts as on a cut-off or a shell's edge.
constexpr double edge_tolerance = 1e-12;

/// Turns an index of the spectrum along one axis into its part of |f|^2.
struct FrequencyAxis {
  Index length = 1;
  double step = 0;  ///< Between neighbouring modes; 0 for a batch axis.
  bool halved = false;
  double shift = 0;  ///< The frequency of index 0, in steps. Between walls, `length` is twice the axis's.

  BIGFFT_HOST_DEVICE double mode(Index k) const {
    return static_cast<double>(2 * k <= length ? k : length - k) + shift;
  }
  BIGFFT_HOST_DEVICE double squared(Index k) const {
    const double f = mode(k) * step;
    return f * f;
  }
  /// How many modes of the full spectrum index `k` stands for.
  BIGFFT_HOST_DEVICE int modes(Index k) const { return halved && k != 0 && 2 * k != length ? 2 : 1; }
};

/// The exact sum of a and b less the rounded one (Knuth's TwoSum); 0 if the sum overflows.
BIGFFT_HOST_DEVICE inline double rounding_error(double a, double b) {
  const double sum = a + b;
  const double from_b = sum - a;
  return sum < HUGE_VAL ? (a - (sum - from_b)) + (b - from_b) : 0;
}

/// Sums |X|^2 and counts modes in shells 0 to `bins`. Frequencies are in units of a shell's width.
struct Binning {
  Index bins = 1;
  double width = 1;  ///< In the user's units, for the result.

  /// `bins + 1` for a mode beyond the last shell.
  BIGFFT_HOST_DEVICE Index shell(double f2) const {
    const double position = sqrt(f2) * (1 + edge_tolerance) + 0.5;
    return position < static_cast<double>(bins + 1) ? static_cast<Index>(position) : bins + 1;
  }
  /// The sums are each shell's total, then what rounding has lost of each, then each shell's modes. With the
  /// losses kept, the rounded result does not depend on the order in which threads add to it.
  BIGFFT_HOST_DEVICE Index errors_at() const { return bins + 1; }
  BIGFFT_HOST_DEVICE Index modes_at() const { return 2 * (bins + 1); }
  BIGFFT_HOST_DEVICE Index sums() const { return 3 * (bins + 1); }

  /// Adds `part` to `sums`, and leaves each total as near to the exact one as a double can be.
  void merge(double* sums, const double* part) const {
    for (Index shell = 0; shell <= bins; ++shell) {
      double& error = sums[errors_at() + shell];
      const double total = sums[shell] + part[shell];
      error += part[errors_at() + shell] + rounding_error(sums[shell], part[shell]);
      sums[shell] = total + error;
      error = rounding_error(total, error);
      sums[modes_at() + shell] += part[modes_at() + shell];
    }
  }
};

}  // namespace bigfft::detail
