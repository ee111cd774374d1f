#pragma once

#include <limits>

#include "support/numbers.hpp"

namespace bigfft::detail {

/// The 8- or 16-bit integer nearest to a value, with ties to even. Both engines use this, and so give the
/// same bits. It has no branches, so that a loop of it vectorises.
template <class Integer, class Real>
struct Rounded {
  Integer integer;
  bool is_clipped;
  bool is_finite;

  BIGFFT_HOST_DEVICE explicit Rounded(Real value) {
    const Real whole = (value + without_fraction) - without_fraction;
    const Real raised = whole > lowest ? whole : lowest;
    const Real kept = raised < highest ? raised : highest;
    integer = static_cast<Integer>(kept);
    is_clipped = kept != whole;
    is_finite = value * 0 == 0;
  }

 private:
  /// Numbers near this one are all whole, so adding it rounds.
  static constexpr Real without_fraction = Real{1.5} / std::numeric_limits<Real>::epsilon();
  static constexpr Real lowest = std::numeric_limits<Integer>::min();
  static constexpr Real highest = std::numeric_limits<Integer>::max();
};

}  // namespace bigfft::detail
