#pragma once

#include "schedule/schedule.hpp"

namespace bigfft::detail {

/// The time that a complete schedule should take on its busiest rank: its bytes over each link, at the rate
/// that their runs allow. It serves to compare schedules.
double predicted_seconds(const Schedule& schedule, const Setting& setting, const EngineModel& engine);

}  // namespace bigfft::detail
