#include "schedule/deal.hpp"

#include <algorithm>

#include "schedule/cost.hpp"
#include "schedule/report.hpp"
#include "schedule/shares.hpp"
#include "schedule/tiles.hpp"

namespace bigfft::detail {
namespace {

/// The host has a spare lane for every so many sure ones.
constexpr int sure_lanes_per_spare = 2;

/// A caller's function may use the first GPU's memory, as a home on the card does.
bool needs_first_engine(const Schedule& schedule, const Pass& pass) {
  const auto is_on_card = [&](const Port& port) {
    const int home = schedule.home_of[port.outer];
    return home >= 0 && !port.on_disk && schedule.homes[home].device_part.size() > 0;
  };
  return std::ranges::any_of(pass.ports, is_on_card) ||
         std::ranges::any_of(pass.job.steps, [](const Step& step) { return step.as<Map>() != nullptr; });
}

/// Gives the host as many tiles as it can finish while the GPUs do the rest.
void offer_to_host(const Schedule& schedule, Pass& pass, const Setting& setting, const EngineModel& engine,
                   Index budget) {
  constexpr double least_seconds = 2e-3;
  constexpr double clearly = 0.92;
  const auto seconds = [&] { return seconds_on_engines(schedule, pass, setting, engine); };
  const double alone = seconds();
  if (alone < least_seconds) return;

  const Shape share = setting.windowed(largest_share(pass.shares));
  const auto tiles_along = [&](int axis) { return ceil_div(share[axis], pass.tile[axis]); };
  Deal best = pass.deal;
  int axis = 0;
  for (int other = 1; other < std::ssize(share); ++other)
    axis = tiles_along(other) > tiles_along(axis) ? other : axis;
  const Index rows = tiles_along(axis);
  if (rows == 1) return;

  auto on_host = std::make_shared<Pass>(pass);
  on_host->deal = {};
  Shape usual_part = share;
  usual_part[axis] = ceil_div(share[axis], 5);
  const auto footprint = [&](const Pass& trial) { return engine.host->footprint(trial, true); };
  // FFTW keeps its tables outside the arena, where the budget would not see them.
  if (!fit_tile(*on_host, {budget, engine.host->tuning, footprint, usual_part, {}, pass.blocked}) ||
      on_host->footprint.shared_workspace > 0) {
    return;
  }

  pass.deal = {best.engines, on_host, axis, 0};
  const auto balanced = static_cast<Index>(static_cast<double>(rows) * alone / (alone + seconds()));
  double least = clearly * alone;
  for (Index taken = std::max<Index>(1, balanced); taken <= std::min(balanced + 1, rows - 1); ++taken) {
    pass.deal.cut = (rows - taken) * pass.tile[axis];
    if (seconds() >= least) continue;
    least = seconds();
    best = pass.deal;
  }
  pass.deal = best;
}

}  // namespace

std::shared_ptr<const EngineModel> helping_cores(EngineModel cpu, int threads) {
  // Half of the threads are sure ones. More than a dozen would compete with the link for the same memory.
  const int sure = std::min(threads / 2, 12);
  cpu.tuning.lanes = sure + sure / sure_lanes_per_spare;
  if (cpu.tuning.lanes == 0) return nullptr;
  cpu.tuning.good_tiles = 4 * cpu.tuning.lanes;
  // With these the rates hold beside a busy link, on the safe side: the GPUs wait for cores that are late.
  cpu.rates.cache_bytes = unlimited;
  cpu.rates.seconds_per_pass = 3e-4;
  return std::make_shared<EngineModel>(std::move(cpu));
}

int Deal::sure_host_lanes() const { return on_host->lanes - on_host->lanes / (sure_lanes_per_spare + 1); }

void deal_tiles(Schedule& schedule, const Setting& setting, const EngineModel& engine, Index host_budget) {
  // Tiles in buffers go to the engines whole. If one takes several passes, those are dealt out instead.
  if (setting.device_arrays || (setting.nested && schedule.passes.size() == 1)) return;
  // Without parts, a sweep of such batches is only a sliver of the share that is dealt here.
  if (!schedule.separate.empty() && setting.window.empty()) return;
  for (Pass& pass : schedule.passes) {
    if (pass.is_constant() || (pass.inner && pass.inner->passes.size() > 1) ||
        needs_first_engine(schedule, pass))
      continue;
    const Tiling tiles(box_of(setting.windowed(largest_share(pass.shares))), pass.tile);
    pass.deal.engines = static_cast<int>(std::clamp<Index>(tiles.count(), 1, engine.count()));
    // The cores are busy enough where tiles come from files or from other ranks.
    if (engine.host && !pass.inner && !setting.nested && setting.ranks == 1)
      offer_to_host(schedule, pass, setting, engine, host_budget);
    if (pass.deal.on_host)
      schedule.arena_bytes = std::max(schedule.arena_bytes, schedule.home_bytes + pass.deal.on_host->bytes());
  }
}

bool gains_by_dealing(const Schedule& dealt, const Schedule& on_card) {
  // The caller asked for several GPUs. The host's cores must spare the link, which may be slow both ways.
  if (std::ranges::any_of(dealt.passes, [](const Pass& pass) { return pass.deal.engines > 1; }))
    return weighted_seconds(dealt) < 1.1 * weighted_seconds(on_card);
  return dealt.seconds < on_card.seconds && movement_of(dealt).link_bytes < movement_of(on_card).link_bytes;
}

}  // namespace bigfft::detail
