#pragma once

#include "schedule/schedule.hpp"

namespace bigfft::detail {

/// A schedule with its passes and shares, but no tiles or homes yet.
struct Candidate {
  Schedule schedule;
  /// Its cost is multiplied by this, so that it is chosen only for a clear gain.
  double handicap = 1;
};

/// The different ways to cut the job into passes. Where costs are equal, the earlier is the better.
std::vector<Candidate> candidates_for(const Job& job, const Setting& setting, const EngineModel& engine);

}  // namespace bigfft::detail
