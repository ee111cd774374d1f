#pragma once

#include <algorithm>

#include "schedule/schedule.hpp"
#include "stores/store.hpp"
#include "support/stopwatch.hpp"

namespace bigfft::detail {

/// The scratch file of a run that can be resumed, and this rank's record of the work that is safely on disk.
class Checkpointer {
 public:
  virtual ~Checkpointer() = default;

  /// Valid until the next `begin_pass`.
  virtual std::unique_ptr<Store> scratch(const Home& home) = 0;
  /// Collective. A schedule in parts calls it before each part.
  virtual void begin_pass() = 0;
  /// Tiles are counted through all passes. A schedule in parts counts those instead.
  virtual Index finished_tiles() const = 0;
  /// Syncs the data, then records the count. Among ranks, a later call or `begin_pass` records it.
  virtual void save(Index finished_tiles) = 0;

  /// Collective, while no tile is in flight. Syncs the data, then records the count and the run's state:
  /// `state_size` numbers that all ranks agree on, of which the first grows from one state to the next.
  virtual void save_state(Index finished_tiles, std::span<const double> state) = 0;
  /// Collective. Empty if none was saved.
  virtual std::vector<double> saved_state() = 0;
};

/// A state has a count of the finished sweeps or parts, the rounds that each loop has begun, and the job's
/// numbers. A job without sums needs none, since its numbers follow from its arguments.
inline Index state_size(const Schedule& schedule) {
  const bool has_sums =
      std::ranges::any_of(schedule.passes, [](const Pass& pass) { return pass.job.sums() > 0; });
  return has_sums ? 1 + std::ssize(schedule.loops) + schedule.numbers : 0;
}

/// Saves come quickly at first, so that a short run can be resumed too, and then every few seconds.
inline bool is_time_to_save(const Stopwatch& since_start, const Stopwatch& since_save) {
  return since_save.seconds() >= std::min(3.0, since_start.seconds() / 2);
}

}  // namespace bigfft::detail
