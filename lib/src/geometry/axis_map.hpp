#pragma once

#include <bigfft/field.hpp>

#include "support/numbers.hpp"

namespace bigfft::detail {

/// Makes a line of `to` values from one of `from` values: pads, crops, shifts or mirrors it.
struct AxisMap {
  Index from = 1;
  Index to = 1;
  Index offset = 0;  ///< Value i comes from index i + offset of the input, extended by `boundary`.
  Boundary boundary = Boundary::zero;
  Index filled = max_elements;  ///< Values from here on are zero.
  /// Values from here on keep their distance from the end, as the negative frequencies of a spectrum do.
  Index head = max_elements;

  /// The input index that gives value `i`, or -1 for a zero.
  BIGFFT_HOST_DEVICE Index source(Index i) const {
    if (i >= filled) return -1;
    if (i >= head) return i + from - to >= head ? i + from - to : -1;
    Index j = i + offset;
    if (j >= 0 && j < from) return j;
    if (boundary == Boundary::zero) return -1;
    const Index period = boundary == Boundary::wrap ? from : 2 * from;
    j = (j % period + period) % period;
    return j < from ? j : period - 1 - j;
  }
  BIGFFT_HOST_DEVICE bool is_identity() const { return from == to && offset == 0 && filled >= to; }
};

}  // namespace bigfft::detail
