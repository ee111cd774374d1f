#pragma once

#include <cmath>

#include "expr/formula.hpp"

namespace bigfft::detail::expr {

/// The exact sum of a and b less the rounded one (Knuth's TwoSum); 0 if the sum overflows.
inline double rounding_error(double a, double b) {
  const double sum = a + b;
  const double from_b = sum - a;
  return std::fabs(sum) < HUGE_VAL ? (a - (sum - from_b)) + (b - from_b) : 0;
}

/// Gathers a formula's results, which are real and in double precision, over a whole array. Its state is
/// `sums()` doubles that start as zeros. Sums keep what rounding has lost, so that the rounded total does not
/// depend on the order in which tiles and threads add to it.
struct Reduction {
  enum class Kind {
    /// Of each result. The state has the totals, then their errors.
    sum,
    /// The results are a position, a whole count and the columns to sum in the position's bin. The state has
    /// the totals of each bin, then their errors, then each bin's count.
    bins,
    /// Of the one result, or NaN if any is. The state has that, and 1 once there is any.
    highest,
    /// The results are a height and a place above 0. The state has the best height, its place and the second
    /// best height. Of equal heights the lowest place wins.
    peak,
  };
  Kind kind = Kind::sum;
  Formula formula{};
  Index bins = 1;
  /// Gives `bins` + 1 rising edges from the execution's numbers. Without them bin i is from i up to i + 1.
  Formula edges{};

  Index columns() const { return std::ssize(formula.results()) - (kind == Kind::bins ? 2 : 0); }
  Index errors_at() const { return columns() * bins; }
  Index counts_at() const { return 2 * errors_at(); }
  Index sums() const;
  /// Adds the state `part` to `sums`, and leaves each total as near to the exact one as a double can be.
  void merge(double* sums, const double* part) const;
  std::string text() const;
};

}  // namespace bigfft::detail::expr
