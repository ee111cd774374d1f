#pragma once

#include "expr/block_code.hpp"
#include "expr/reduction.hpp"
#include "geometry/view.hpp"

namespace bigfft::detail::expr {

/// Runs a formula on views of host memory, in blocks of a few hundred values that stay in the first cache.
/// What depends only on the column, or only on the row, is computed once for it. Several threads may run one
/// at once.
class Interpreter {
 public:
  /// Rows run along `row_axis`. It is fastest if they are contiguous.
  Interpreter(Formula formula, int row_axis);
  Interpreter(const Reduction& reduction, int row_axis);

  /// For the calls that follow.
  void set_numbers(std::span<const double> numbers);

  /// The outputs share one box, and have the types of the results. An input has that box too, or one index
  /// along an axis. An output may be the very memory of an input.
  void apply(std::span<const View> inputs, std::span<const View> outputs) const;
  /// Adds `box` to a state of the reduction.
  void reduce(std::span<const View> inputs, const Box& box, double* sums) const;

 private:
  class Sweep;

  Formula formula_;
  std::optional<Reduction> reduction_;
  int row_axis_;
  BlockCode for_any_rows_;
  BlockCode for_contiguous_rows_;
  std::vector<double> uniform_values_;
  std::vector<double> edges_;
};

}  // namespace bigfft::detail::expr
