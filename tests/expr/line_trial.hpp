#pragma once

#include "engines/cuda/lines/card_lines.hpp"

namespace bigfft::test {

/// A job along one axis as one line kernel, with random inputs and the right answers from direct sums.
class LineTrial {
 public:
  struct Options {
    detail::CardLimits limits{};
    detail::LineTuning tuning{};
    Index row_padding = 0;  ///< Unused real numbers after each row.
    bool in_place = false;  ///< The first output takes the memory of the first input.
    Index origin = 0;       ///< The first index along the other axes.
  };

  LineTrial(std::string name, detail::Job job, const Options& options);

  const std::string& name() const { return name_; }
  /// Throws if there is none.
  const detail::CardLines& kernel() const { return kernel_.value(); }
  /// All its arrays and sums before the launch.
  const std::vector<std::byte>& memory() const { return memory_; }
  /// For a copy of that at `base`.
  detail::CardLines::Launch launch(std::byte* base) const;
  /// The largest relative error of an output or a sum, in units of the precision's epsilon. It is infinite if
  /// any other byte has changed.
  double error(std::vector<std::byte> after) const;

 private:
  std::vector<detail::View> views_at(std::byte* base) const;

  std::string name_;
  detail::Job job_;
  std::vector<detail::View> views_;
  std::vector<Index> offsets_;
  std::vector<Index> sums_offsets_;
  std::vector<std::byte> memory_;
  bool in_place_ = false;
  std::optional<detail::CardLines> kernel_;
};

/// Every radix, kind of transform, map and reduction, in both precisions and along each axis.
std::vector<LineTrial> line_trials();

/// Runs each trial's CUDA source on the CPU, with threads taking turns between barriers in rising and then in
/// falling order. Gives the larger error of the two for each.
std::vector<double> emulated_errors(const std::vector<LineTrial>& trials);

}  // namespace bigfft::test
