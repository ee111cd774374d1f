#pragma once

#include <map>

#include "engines/cuda/lines/card_lines.hpp"

namespace bigfft::detail::lines {

/// How a block's threads share its lines.
struct BlockShape {
  Type type = Type::complex64;  ///< Of the array in memory that it suits.
  /// Neighbouring threads take neighbouring lines. Otherwise they take neighbouring values of one line.
  bool across = false;
  int threads_per_line = 1;
  int lines = 1;
  int resident_blocks = 1;
  std::map<Index, std::vector<int>> radices{};  ///< For each length of complex FFT.
  Index exchange_bytes = 0;                     ///< The least that will do.
  Index gatherer_bytes = 0;
  double efficiency = 0;

  int threads() const { return threads_per_line * lines; }
};

/// The totals of bins that a block keeps in shared memory.
constexpr Index near_totals = 1040;

/// The array whose box a formula runs over.
inline int domain_of(const Step& step) { return step.outputs.empty() ? step.inputs[0] : step.outputs[0]; }
inline bool sums_in_bins(const Step& step) {
  const auto* reduce = step.as<Reduce>();
  return reduce != nullptr && reduce->reduction.kind == expr::Reduction::Kind::bins;
}
/// Null for a transform.
const expr::Formula* formula_of(const Step& step);
/// The arrays that the steps read and do not make.
std::vector<int> loaded_arrays(const LineWork& work);
/// The extents of the box that the lines fill, with 1 along the axis.
Shape line_counts(const LineWork& work, std::span<const View> views);
/// The array in memory whose layout the block follows; -1 if there is none.
int lead_array(const LineWork& work);

/// The shape that is expected to be fastest, if any fits.
std::optional<BlockShape> best_shape(const LineWork& work, const CardLimits& limits,
                                     const LineTuning& tuning);

}  // namespace bigfft::detail::lines
