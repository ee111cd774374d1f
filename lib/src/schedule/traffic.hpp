#pragma once

#include "schedule/schedule.hpp"

namespace bigfft::detail {

/// What the fullest rank sends and receives, for a pass that has its tile, in a schedule that has its homes.
Traffic traffic_of(const Schedule& schedule, const Pass& pass, const Setting& setting);

}  // namespace bigfft::detail
