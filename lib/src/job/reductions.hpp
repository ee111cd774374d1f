#pragma once

#include <variant>

#include "job/formula_basics.hpp"

// What a step can gather from a whole array. Each kind keeps its state in `sums()` doubles that start as
// zeros, and can merge two such states.
namespace bigfft::detail {

/// The exact sum of a and b less the rounded one (Knuth's TwoSum); 0 if the sum overflows.
BIGFFT_HOST_DEVICE inline double rounding_error(double a, double b) {
  const double sum = a + b;
  const double from_b = sum - a;
  return std::fabs(sum) < HUGE_VAL ? (a - (sum - from_b)) + (b - from_b) : 0;
}

/// Sums |X|^2 and counts modes in shells 0 to `bins`. Frequencies are in units of a shell's width.
struct Binning {
  static constexpr const char* name = "sum in shells";
  Index bins = 1;
  double width = 1;  ///< In the user's units, for the result.
  int columns = 1;   ///< 3 with a second spectrum Y, which adds |Y|^2 and Re X conj(Y).

  std::array<double, 3> parameters() const {
    return {static_cast<double>(bins), width, static_cast<double>(columns)};
  }
  /// `bins + 1` for a mode beyond the last shell.
  BIGFFT_HOST_DEVICE Index shell(double f2) const {
    const double position = sqrt(f2) * (1 + edge_tolerance) + 0.5;
    return position < static_cast<double>(bins + 1) ? static_cast<Index>(position) : bins + 1;
  }
  template <class Real>
  BIGFFT_HOST_DEVICE static double summand(int column, Value<Real> x, Value<Real> y) {
    const Value<Real> a = column == 1 ? y : x;
    const Value<Real> b = column == 0 ? x : y;
    return double{a.real} * b.real + double{a.imaginary} * b.imaginary;
  }
  /// The sums are each shell's totals, then what rounding has lost of each, then each shell's modes. With the
  /// losses kept, the rounded result does not depend on the order in which threads add to it.
  BIGFFT_HOST_DEVICE Index errors_at() const { return columns * (bins + 1); }
  BIGFFT_HOST_DEVICE Index modes_at() const { return 2 * errors_at(); }
  BIGFFT_HOST_DEVICE Index sums() const { return modes_at() + bins + 1; }

  /// Adds `part` to `sums`, and leaves each total as near to the exact one as a double can be.
  void merge(double* sums, const double* part) const {
    for (Index at = 0; at < errors_at(); ++at) {
      double& error = sums[errors_at() + at];
      const double total = sums[at] + part[at];
      error += part[errors_at() + at] + rounding_error(sums[at], part[at]);
      sums[at] = total + error;
      error = rounding_error(total, error);
    }
    for (Index at = modes_at(); at < this->sums(); ++at) sums[at] += part[at];
  }
};

/// Finds the highest real value, or the largest complex one. Each axis's step is its stride in C order, so an
/// element's position is its offset. Of equal values the first wins.
struct PeakSearch : FormulaDefaults {
  static constexpr const char* name = "search for the peak";
  /// Searches that run side by side have a slot each.
  static constexpr Index slots = 640;
  /// A slot holds the best height, its offset + 1, and the second best.
  static constexpr Index slot_size = 3;

  static Index sums() { return slot_size * slots; }
  BIGFFT_HOST_DEVICE static double term(const FrequencyAxis& axis, Index k) {
    return static_cast<double>(k) * axis.step;
  }
  BIGFFT_HOST_DEVICE static void offer(double* slot, double height, double place, double second = -HUGE_VAL) {
    if (place == 0) return;
    if (slot[1] == 0) slot[0] = slot[2] = -HUGE_VAL;
    slot[2] = fmax(fmax(slot[2], second), fmin(slot[0], height));
    if (!(slot[1] == 0 || height > slot[0] || (height == slot[0] && place < slot[1]))) return;
    slot[0] = height;
    slot[1] = place;
  }
  BIGFFT_HOST_DEVICE static void offer_slot(double* slot, const double* other) {
    offer(slot, other[0], other[1], other[2]);
  }
  /// Leaves the best of all in the first slot.
  static void merge(double* sums, const double* part) {
    for (Index slot = 0; slot < slots; ++slot) offer_slot(sums, part + slot_size * slot);
  }
};

using Reduction = std::variant<Binning, PeakSearch>;

}  // namespace bigfft::detail
