#pragma once

#include "schedule/schedule.hpp"

namespace bigfft::detail {

/// Sets a complete schedule's `seconds` and its counts of calls. The time is that of its busiest rank: its
/// bytes over each link, at the rate that their runs allow. It serves to compare schedules.
void predict_cost(Schedule& schedule, const Setting& setting, const EngineModel& engine);

/// No more than those, whatever its tiles, if its homes are on disk.
double least_seconds_on_disk(const Schedule& schedule, const Setting& setting);

/// For one sweep of a pass that has no buffers: the time of the slowest engine that it is dealt to.
double seconds_on_engines(const Schedule& schedule, const Pass& pass, const Setting& setting,
                          const EngineModel& engine);

/// Its seconds, with more for short reads and writes, which cost far more than the rates say on some disks.
double weighted_seconds(const Schedule& schedule);
/// The part of those that goes on starting reads and writes, and not on their bytes.
double share_of_calls(const Schedule& schedule);

}  // namespace bigfft::detail
