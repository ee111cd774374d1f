#pragma once

#include "expr/expr.hpp"

namespace bigfft::detail {

/// Within this relative distance, a frequency counts as on a cut-off or a shell's edge.
constexpr double edge_tolerance = 1e-12;

/// The frequencies of a spectrum along one axis, whose number its functions take.
struct FrequencyAxis {
  Index length = 1;
  double step = 0;  ///< Between neighbouring modes; 0 for a batch axis.
  bool halved = false;
  double shift = 0;  ///< The frequency of index 0, in steps. Between walls, `length` is twice the axis's.

  /// The frequency's magnitude, in steps.
  expr::Expr mode(int axis) const {
    return minimum(expr::index(axis), static_cast<double>(length) - expr::index(axis)) + shift;
  }
  expr::Expr squared(int axis) const { return step == 0 ? 0 : pow(mode(axis) * step, 2); }
  /// How many modes of the full spectrum an element stands for.
  expr::Expr modes(int axis) const {
    const expr::Expr index = expr::index(axis);
    return halved ? where(equal(index, 0) | equal(index, static_cast<double>(length) / 2), 1, 2) : 1;
  }
};

/// |f|^2. The last axis comes last, so that the sum of the others is worked out once for each row.
inline expr::Expr squared_frequency(const std::vector<FrequencyAxis>& axes) {
  expr::Expr sum;
  for (int axis = 0; axis < std::ssize(axes); ++axis) sum = sum + axes[axis].squared(axis);
  return sum;
}

}  // namespace bigfft::detail
