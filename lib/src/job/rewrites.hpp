#pragma once

#include "job/job.hpp"

// Other jobs that compute the same, among which the planner chooses.
namespace bigfft::detail {

/// If all its transforms have a `support`: the same by overlap-save, with blocks of several sizes.
std::vector<Job> in_blocks(const Job& job);

/// Axis `axis` of n = rows * columns values becomes two. In a field, index i is (i / columns, i % columns).
/// In a spectrum it is (i % rows, i / rows), which is where the two shorter transforms leave it.
struct Split {
  int axis = 0;
  Index rows = 1;
  Index columns = 1;
  Direction direction = Direction::forward;
  bool real = false;
  /// A real inverse reads rows 0 to rows / 2 of the whole spectrum, taking what lies past the half from its
  /// mirror image, and so has half the values between its passes. Otherwise it reads half of every row.
  bool unfolds = false;

  bool is_spectrum(bool output) const { return output == (direction == Direction::forward); }
  // These are of an input or an output of the old job.
  Index length(bool output) const {
    return real && is_spectrum(output) ? rows * columns / 2 + 1 : rows * columns;
  }
  /// Its own index is `period` times that along the slow axis, plus that along the fast one.
  int slow_axis(bool output) const { return is_spectrum(output) ? axis + 1 : axis; }
  int fast_axis(bool output) const { return is_spectrum(output) ? axis : axis + 1; }
  Index period(bool output) const { return is_spectrum(output) ? rows : columns; }
  Shape split_grain(Shape grain, bool output) const;
  Shape split_strides(Shape strides, bool output) const;
};

/// The axes along which a plain transform could be split, with their lengths.
std::vector<Transform> splittable(const Job& job);
/// The ways worth trying: from two transforms of like length to few rows and, `either_way`, to few columns.
std::vector<Split> splits_of(const Transform& transform, bool either_way);
/// Its input and output have the new axes. A half spectrum fills its last column only in part.
Job split_job(const Job& job, const Split& split);

}  // namespace bigfft::detail
