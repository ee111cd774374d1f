#pragma once

#include "engines/cuda/lines/card_lines.hpp"
#include "schedule/pass.hpp"

// Which of a pass's steps share a sweep of device memory, and in which order they run.
namespace bigfft::detail {

enum class LineUse {
  where_faster,  ///< For arrays that are large enough to repay the compiling.
  always,
  never,
};
/// From the environment's BIGFFT_LINE_KERNELS. Throws InvalidArgument for a word that it does not know.
LineUse chosen_line_use();

struct LineRules {
  LineUse use = LineUse::where_faster;
  CardLimits limits{};
};

struct SweepOrder {
  /// The steps of one line kernel along `axis`. With no axis it is one step, for cuFFT or a kernel of its
  /// own.
  struct Group {
    std::vector<int> steps{};
    int axis = -1;
  };
  std::vector<Group> groups{};
  std::vector<double> scales{};  ///< For each step, in place of its transform's.

  /// If `gathers_scales`, the first of a run of DFTs takes the scales of all.
  SweepOrder(const Pass& pass, const LineRules& rules, bool gathers_scales);

  /// With dense views of a tile of this shape.
  LineWork work_of(const Pass& pass, const Group& group, const Shape& tile) const;
};

}  // namespace bigfft::detail
