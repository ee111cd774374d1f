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

}  // namespace bigfft::detail
