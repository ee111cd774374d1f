#include "schedule/chooser.hpp"

#include <algorithm>
#include <cmath>

#include "schedule/cost.hpp"
#include "schedule/deal.hpp"
#include "schedule/fuse.hpp"
#include "schedule/homes.hpp"
#include "schedule/shares.hpp"
#include "schedule/tiles.hpp"
#include "schedule/traffic.hpp"

namespace bigfft::detail {
namespace {

/// Tiles in host buffers: one is read while one is computed and one is written.
constexpr int buffer_lanes = 3;

Tuning buffer_tuning(const Setting& setting, const EngineModel& engine, bool on_disk) {
  const bool files = on_disk || setting.on_files();
  // Between arrays, a tile that stays in the CPU's cache until it is sent is the fastest.
  const Index between_arrays = engine.has_card ? 16 * MiB : 2 * MiB;
  const int threads = engine.has_card ? 1 : engine.tuning.lanes;
  return {.lanes = buffer_lanes + engine.count() - 1,
          .small_tile = (setting.ranks > 1 ? MiB : 32 * MiB) / engine.count(),
          // A run in the scratch file is where two passes' tiles meet, so both need to be large.
          .good_tile = files ? (on_disk ? 128 : 32) * MiB : between_arrays,
          .good_run = files ? (on_disk ? MiB : 256 * KiB) : 8 * KiB,
          .poor_run = files ? 4 * KiB : 0,
          .good_tiles = 8 * engine.count(),
          .units_per_tile = threads > 1 ? 2 * threads : 1};
}

/// Gives a buffer to each port whose array the engine cannot reach: on disk, or on other ranks.
void find_buffered_ports(Schedule& schedule, const Setting& setting) {
  for (Pass& pass : schedule.passes) {
    for (Port& port : pass.ports) {
      const Endpoint* endpoint = schedule.endpoint(port.outer, setting);
      const Home* home = endpoint == nullptr ? &schedule.homes[schedule.home_of[port.outer]] : nullptr;
      port.on_disk = home != nullptr ? !home->scratch_block.empty() : endpoint->is_file;
      if (port.on_disk || (endpoint != nullptr && endpoint->is_remote()) ||
          !is_local(pass, port, home != nullptr ? home->boxes : endpoint->boxes)) {
        port.buffer = 0;
      }
    }
  }
}

/// Sets where each buffer lies in a lane's memory, and returns the size of that.
Index lay_out_buffers(const Pass& pass, const Shape& tile, std::vector<Port>& ports,
                      bool result_replaces_source) {
  Index bytes = 0;
  for (Port& port : ports) {
    if (!port.buffer) continue;
    if (port.written && result_replaces_source) {
      port.buffer = 0;
    } else {
      port.buffer = bytes;
      bytes += aligned(product(pass.shape_in(port.array, tile)) * size_of(pass.job.arrays[port.array].type));
    }
  }
  return bytes;
}

}  // namespace

Allowance Chooser::allowance_for(const Options& options) const {
  Allowance allowed{.device = options.device_memory,
                    .host = options.host_memory - setting_.reserved(options.host_memory) -
                            (setting_.device_arrays ? 0 : engine_host_bytes(options, 0)),
                    .uses_card = engine_.has_card && setting_.ranks == 1};
  // The CPU's tiles are host memory too, and shrink to leave room for the rest.
  if (!engine_.has_card)
    allowed.device = std::min(allowed.device, std::max(options.host_memory / 4, least_tile_bytes()));
  return allowed;
}

Index Chooser::least_tile_bytes() const {
  Index least = unlimited;
  for (const Candidate& candidate : candidates_) {
    if (candidate.only_on_disk) continue;
    Index most = 0;
    for (Schedule schedule = candidate.schedule(setting_); Pass & pass : schedule.passes) {
      pass.tile.assign(pass.domain.size(), 1);
      most = std::max(most, engine_.footprint(pass, false).bytes(1));
    }
    least = std::min(least, most);
  }
  return least;
}

// A GPU's exact footprints take long to learn, so only the candidates that could still win are asked for.
std::optional<Schedule> Chooser::cheapest(Allowance allowed, bool any) const {
  constexpr double clearly = 0.9999;
  std::vector<std::pair<double, const Candidate*>> ranking;
  std::optional<Schedule> best;
  double best_cost = HUGE_VAL;
  const auto cost_of = [&](const Candidate& candidate, const Schedule& schedule) {
    // The rates know nothing of unpacking, or of what a caller's store does to make a box.
    return weighted_seconds(schedule) * candidate.handicap *
           (candidate.rereads_a_file && !allowed.on_disk ? 1.5 : 1);
  };
  const auto consider = [&](const Candidate& candidate, std::optional<Schedule> schedule) {
    if (!schedule || cost_of(candidate, *schedule) >= clearly * best_cost) return;
    best_cost = cost_of(candidate, *schedule);
    best = std::move(schedule);
  };
  const bool refines = engine_.has_card && (!setting_.nested || allowed.exact);
  allowed.exact = false;
  double lowest = HUGE_VAL;
  for (const Candidate& candidate : candidates_) {
    // Tiles through disk take long to fit, and the disk alone rules most candidates out.
    if (const double bound = candidate.least_disk_seconds * candidate.handicap;
        allowed.on_disk && bound > lowest) {
      ranking.emplace_back(bound, &candidate);
      continue;
    }
    std::optional<Schedule> schedule = complete(candidate, allowed);
    if (schedule)
      lowest = std::min(lowest, ranking.emplace_back(cost_of(candidate, *schedule), &candidate).first);
    if (!refines) consider(candidate, std::move(schedule));
    if (best && any) return best;
  }
  if (!refines) return best;
  allowed.exact = true;
  std::ranges::stable_sort(ranking, {},
                           [](const auto& entry) { return std::floor(1e4 * std::log(entry.first)); });
  for (const auto& [bound, candidate] : ranking) {
    if (best && (any || bound >= 0.9 * best_cost)) break;
    consider(*candidate, complete(*candidate, allowed));
  }
  return best;
}

bool Chooser::fit_to_engine(const Schedule& schedule, Pass& pass, const Allowance& allowed) const {
  const int sweeps = setting_.nested ? buffer_lanes : 1;
  Tuning tuning = engine_.tuning;
  if (engine_.has_card && sweeps > 1) {
    // The outer tiles overlap each other already, and ranks that share a card take turns for each kernel.
    tuning.good_tiles /= sweeps;
    tuning.small_tile = 16 * MiB;
  }
  tuning.good_tiles *= engine_.count();
  if (setting_.device_arrays) tuning = {.small_tile = 16 * GiB};
  pass.nested = setting_.nested;
  pass.device_arrays = setting_.device_arrays;
  // Such batches come one at a time, and a GPU may have plans only for the shape of the tile.
  AxisSet single = pass.blocked;
  for (int axis = 0; axis < std::ssize(schedule.separate); ++axis)
    single |= schedule.separate[axis] > 1 ? only(axis) : 0;
  return fit_tile(pass,
                  {.budget = allowed.device,
                   .tuning = tuning,
                   .footprint = [&](const Pass& trial) { return engine_.footprint(trial, allowed.exact); },
                   .share = setting_.windowed(largest_share(pass.shares)),
                   .single = single,
                   .sweeps = sweeps});
}

/// On disk a tile's result takes the place of its source, if both are dense in the job's order of axes.
bool Chooser::shares_one_buffer(const Pass& pass, bool on_disk) const {
  const Job& job = pass.job;
  const bool in_pieces =
      setting_.small_blocks || (setting_.ranks > 1 && setting_.scratch == Scratch::per_rank);
  if (!on_disk || in_pieces || job.inputs.empty() || job.outputs.size() != 1) return false;
  return pass.ports.front().buffer && pass.ports.back().buffer && std::ranges::is_sorted(job.caller_axes) &&
         job.input_array().shape == job.output_array().shape &&
         job.input_array().type == job.output_array().type &&
         pass.reach[job.inputs[0]] == pass.reach[job.outputs[0]];
}

/// For the work on one tile of `pass`. In memory, that is one pass: more would be no better than another
/// candidate. On disk they save a trip through the scratch file.
Chooser Chooser::inner_chooser(const Schedule& schedule, const Pass& pass, bool on_disk) const {
  Setting setting{.window = pass.domain, .nested = true};
  for (const Port& port : pass.ports) {
    Endpoint& inner = (port.written ? setting.outputs : setting.inputs).emplace_back();
    const Endpoint* outer = schedule.endpoint(port.outer, setting_);
    if (outer != nullptr && !outer->is_file) inner.alias_group = outer->alias_group;
  }
  if (shares_one_buffer(pass, on_disk)) setting.inputs[0].alias_group = setting.outputs[0].alias_group = -1;
  Job job = pass.job;
  for (Array& array : job.arrays) array.constant = false;
  if (on_disk) return {candidates_for(job, setting, engine_), setting, engine_};
  return {
      {{std::make_shared<Schedule>(fuse(job, {.groups = {pass.whole | pass.blocked}}))}}, setting, engine_};
}

std::optional<Schedule> Chooser::plan_tile(const Pass& outer, Shape tile, const Allowance& allowed) {
  for (const int axis : listed(outer.whole)) tile[axis] = unlimited;
  setting_.window = std::move(tile);
  return cheapest({allowed.device, unlimited, false, allowed.exact, false}, false);
}

bool Chooser::fit_to_buffers(const Schedule& schedule, Pass& pass, const Allowance& allowed,
                             Index budget) const {
  Chooser chooser = inner_chooser(schedule, pass, allowed.on_disk);
  const bool one_buffer = shares_one_buffer(pass, allowed.on_disk);
  std::optional<Schedule> inner;
  const auto footprint = [&](const Pass& trial) {
    const Index buffers = lay_out_buffers(trial, trial.tile, pass.ports, one_buffer);
    if (buffers > budget) return Footprint{buffers};
    inner = chooser.plan_tile(trial, trial.tile, allowed);
    return Footprint{buffers, inner ? inner->arena_bytes : unlimited};
  };
  if (!fit_tile(pass, {budget, buffer_tuning(setting_, engine_, allowed.on_disk), footprint,
                       setting_.windowed(largest_share(pass.shares)), grain_of(schedule, pass, setting_)})) {
    return false;
  }
  pass.inner = std::make_shared<Schedule>(std::move(inner).value());
  // Shares start where tiles do, so that each tile is one block of the scratch file.
  if (allowed.on_disk && setting_.scratch == Scratch::shared)
    pass.shares = even_shares(schedule, pass, pass.tile);
  pass.on_calling_thread =
      setting_.ranks > 1 && !allowed.on_disk && !setting_.on_files() && suits_calling_thread(pass);
  if (pass.on_calling_thread) pass.lanes = 1;
  pass.traffic = traffic_of(schedule, pass, setting_);
  return true;
}

/// Quick to learn, and rules out most candidates under a small budget.
Index Chooser::least_buffer_bytes(const Schedule& schedule) const {
  Index most = 0;
  for (const Pass& pass : schedule.passes) {
    std::vector<Port> ports = pass.ports;
    most = std::max(
        most, lay_out_buffers(pass, Shape(pass.domain.size(), 1), ports, shares_one_buffer(pass, true)));
  }
  return most;
}

/// Returns the memory that the largest pass's tiles take in the engine, as far as that is known before the
/// buffers are; nothing if they do not fit.
std::optional<Index> Chooser::fit_engine_tiles(Schedule& schedule, const Allowance& allowed) const {
  Allowance beside_common = allowed;
  if (allowed.uses_card && !schedule.device_arrays)
    beside_common.device -= room_for_common(schedule, allowed.device / 3);
  Index bytes = 0;
  for (Pass& pass : schedule.passes) {
    if (!pass.is_buffered()) {
      const bool fits = fit_to_engine(schedule, pass, beside_common) ||
                        (beside_common.device < allowed.device && fit_to_engine(schedule, pass, allowed));
      if (!fits) return std::nullopt;
      bytes = std::max(bytes, pass.bytes());
    } else if (!engine_.has_card) {
      const auto inner =
          inner_chooser(schedule, pass, true).plan_tile(pass, largest_share(pass.shares), allowed);
      if (!inner) return std::nullopt;
      bytes = std::max(bytes, inner->device_bytes);
    }
  }
  return bytes;
}

std::optional<Schedule> Chooser::complete(const Candidate& candidate, const Allowance& allowed) const {
  if (candidate.only_on_disk && !allowed.on_disk) return std::nullopt;
  const auto under = [&](const Allowance& allowance) {
    if (!candidate.setting) return complete(candidate.schedule(setting_), allowance);
    return Chooser({}, *candidate.setting, engine_).complete(candidate.schedule(setting_), allowance);
  };
  std::optional<Schedule> schedule = under(allowed);
  const bool has_others = engine_.count() > 1 || engine_.host;
  if (!has_others || !schedule || schedule->card_bytes == 0 || schedule->device_arrays) return schedule;
  Allowance without_card = allowed;
  without_card.uses_card = false;
  std::optional<Schedule> dealt = under(without_card);
  return dealt && gains_by_dealing(*dealt, *schedule) ? std::move(dealt) : std::move(schedule);
}

/// In memory the engine's tiles come first, then the homes in what they leave, then the buffers.
std::optional<Schedule> Chooser::complete(Schedule schedule, Allowance allowed) const {
  schedule.device_arrays = setting_.device_arrays;
  schedule.has_card = engine_.has_card;
  schedule.small_blocks = setting_.small_blocks;
  if (allowed.on_disk) {
    place_on_disk(schedule, setting_);
    find_buffered_ports(schedule, setting_);
    if (least_buffer_bytes(schedule) > allowed.host) return std::nullopt;
  } else if (schedule.device_arrays) {
    // On the card the homes come first, as any tile will do and a trip to the host is dear.
    place_in_memory(schedule, setting_, allowed.device - allowed.device / 8);
    find_strides_on_card(schedule, setting_);
    allowed.device -= schedule.card_bytes + schedule.kept_card_bytes;
  }
  const std::optional<Index> tile_bytes = fit_engine_tiles(schedule, allowed);
  if (!tile_bytes) return std::nullopt;
  if (!allowed.on_disk && !schedule.device_arrays) {
    place_in_memory(schedule, setting_, allowed.uses_card ? allowed.device - *tile_bytes : 0);
    find_buffered_ports(schedule, setting_);
  }
  allowed.device = engine_.has_card ? allowed.device - schedule.card_bytes : *tile_bytes;
  const Index left =
      allowed.host - schedule.home_bytes - schedule.kept_bytes - (engine_.has_card ? 0 : *tile_bytes);
  if (left < 0) return std::nullopt;
  // Streaming more than fits is a run with a checkpoint too, though it needs no scratch.
  const bool streams = schedule.can_refill_memory() && !schedule.inputs.empty() &&
                       schedule.arrays[schedule.inputs[0]].bytes() / setting_.ranks > allowed.host;
  schedule.resumable = setting_.scratch == Scratch::shared && (allowed.on_disk || streams);

  schedule.arena_bytes = schedule.home_bytes;
  for (Pass& pass : schedule.passes) {
    const bool buffered = pass.is_buffered();
    if (buffered && !fit_to_buffers(schedule, pass, allowed, left)) return std::nullopt;
    if (buffered) schedule.arena_bytes = std::max(schedule.arena_bytes, schedule.home_bytes + pass.bytes());
    schedule.device_bytes = std::max(
        schedule.device_bytes, schedule.card_bytes + (buffered ? pass.inner->device_bytes : pass.bytes()));
    schedule.workspace_bytes =
        std::max(schedule.workspace_bytes,
                 buffered ? pass.inner->workspace_bytes : pass.footprint.workspace(pass.lanes));
  }
  if (allowed.on_disk) cut_scratch(schedule);
  // Most is left for what other plans of the context keep.
  deal_tiles(schedule, setting_, engine_, left / 4);
  predict_cost(schedule, setting_, engine_);
  return schedule;
}

}  // namespace bigfft::detail
