#pragma once

#include "schedule/schedule.hpp"

namespace bigfft::detail {

/// A way to cut a job into passes. A job may have very many, so those with one fusing share it.
struct Candidate {
  std::shared_ptr<Schedule> fused;
  /// Its cost is multiplied by this, so that it is chosen only for a clear gain.
  double handicap = 1;
  std::shared_ptr<const Setting> setting{};  ///< If it is not the job's own.
  bool only_on_disk = false;
  bool copies_files_out = false;  ///< These three add passes that only copy.
  bool copies_files_in = false;
  bool copies_loop_inputs = false;
  int columns = 1;                ///< Of the grid of ranks.
  bool rereads_a_file = false;    ///< In every round of a loop.
  double least_disk_seconds = 0;  ///< If its homes are on disk.

  const Setting& setting_or(const Setting& of_job) const { return setting ? *setting : of_job; }
  /// With its passes and shares, but no tiles or homes yet.
  Schedule schedule(const Setting& of_job) const;
};

/// Whether its arrays are a few long lines, which fit no cache and take an awkward share of any budget.
bool has_few_long_lines(const Job& job);
bool any_split_adds_candidates(const Job& job);

/// The different ways to cut the job into passes. Where costs are equal, the earlier is the better. Only a
/// long axis of a large array is split, unless `any_split`.
std::vector<Candidate> candidates_for(const Job& job, const Setting& setting, const EngineModel& engine,
                                      bool any_split = false);

}  // namespace bigfft::detail
