#pragma once

#include "schedule/schedule.hpp"

// Which engine takes which tiles of a pass.
namespace bigfft::detail {

/// The model of the cores that help GPUs, from that of the CPU engine. Null if `threads` leaves none.
std::shared_ptr<const EngineModel> helping_cores(EngineModel cpu, int threads);

/// For a schedule that has its tiles and homes. Deals out each pass that needs nothing on the first engine.
/// The host's cores take a share where that pays, in at most `host_budget` more of the host arena.
void deal_tiles(Schedule& schedule, const Setting& setting, const EngineModel& engine, Index host_budget);

/// Homes on a card keep the other engines out. Whether a schedule without them is the better.
bool gains_by_dealing(const Schedule& dealt, const Schedule& on_card);

}  // namespace bigfft::detail
