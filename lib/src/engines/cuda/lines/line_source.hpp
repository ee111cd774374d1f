#pragma once

#include "engines/cuda/lines/block_shape.hpp"

namespace bigfft::detail::lines {

/// What a kernel's code takes for granted of an array in memory.
struct Access {
  int array = 0;
  bool contiguous = false;  ///< Along the axis.
  bool aligned = false;     ///< Each line starts at a whole complex value, and so do its complex values.
  bool wide = false;        ///< The stride along the axis needs more than 32 bits.

  static Access of(int array, const View& view, int axis);
  bool allows(const Access& actual) const {
    return (actual.contiguous || !contiguous) && (actual.aligned || !aligned) && (wide || !actual.wide);
  }
};

/// A term of a step's formula whose value, or whose first index, comes as an argument.
struct TermArgument {
  int step = 0;
  int term = 0;
  bool is_slope = false;  ///< In place of the first index: 1, or 0 if one index stands for all.
};

/// The members of `Arguments` in the source follow these lists.
struct LineSource {
  std::string text{};
  Index shared_bytes = 0;
  std::vector<int> other_axes{};  ///< Fastest first.
  std::vector<Access> accesses{};
  std::vector<TermArgument> numbers{};
};

LineSource write_source(const LineWork& work, const BlockShape& shape, const CardLimits& limits);

}  // namespace bigfft::detail::lines
