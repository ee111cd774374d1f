#pragma once

#include "schedule/schedule.hpp"

namespace bigfft::detail {

/// One way to cut a job into passes. They visit the groups of axes in order, then back, and so on, and each
/// runs every step that it can. The last forward axes are then the first inverse ones.
struct Fusing {
  std::vector<AxisSet> groups{};
  bool widens = false;  ///< A function that needs more axes whole adds them to its pass, and does not wait.
  bool hoists = false;  ///< All steps on constant arrays come first.
  bool apart = false;   ///< Arrays that do not meet in a pass get a pass each.
  bool sums_first = false;  ///< The sums that steps wait for come before all that they do not need.
  bool rotates = false;     ///< The end of a loop's round shares a pass with the start of the next.
};

/// Those worth trying. Where costs are equal, the earlier is the better.
std::vector<Fusing> fusings(const Job& job);

/// A schedule of arrays and passes, with no tiles or homes yet.
Schedule fuse(const Job& job, const Fusing& fusing);

/// These add a pass that only copies an input to where the others read it, or an output from where they
/// write it.
void copy_in_first(Schedule& schedule, std::size_t input);
void copy_out_last(Schedule& schedule, std::size_t output);

}  // namespace bigfft::detail
