#pragma once

#include "schedule/schedule.hpp"

namespace bigfft::detail {

/// What one rank does in an execution.
struct Movement {
  Index tiles = 0;
  Index bytes_read = 0;
  Index bytes = 0;  ///< Read plus written.
  Index link_bytes = 0;
  Index disk_bytes = 0;
  Shape engine_tiles{};  ///< For each engine that takes them in turn. The host's cores have the rest.

  void add(const Movement& more, Index times = 1);
};

/// In all the runs of a pass.
Movement movement_of(const Schedule& schedule, const Pass& pass, int rank);
/// In all passes, each on the rank with its largest share.
Movement movement_of(const Schedule& schedule);

/// Of the passes that an execution runs.
std::vector<PassReport> pass_reports(const Schedule& schedule, const EngineModel& engine = {});

}  // namespace bigfft::detail
