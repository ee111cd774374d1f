#pragma once

#include "schedule/schedule.hpp"

namespace bigfft::detail {

/// Sets a complete schedule's `seconds` and `disk_calls`. The time is that of its busiest rank: its bytes
/// over each link, at the rate that their runs allow. It serves to compare schedules.
void predict_cost(Schedule& schedule, const Setting& setting, const EngineModel& engine);

/// Whether so much of its time goes on short reads and writes that a schedule with more passes may win.
bool has_short_runs(const Schedule& schedule);

}  // namespace bigfft::detail
