#include "schedule/planner.hpp"

#include <algorithm>
#include <exception>

#include "schedule/candidates.hpp"
#include "schedule/cost.hpp"
#include "schedule/fuse.hpp"
#include "schedule/homes.hpp"
#include "schedule/refusal.hpp"
#include "schedule/shares.hpp"
#include "schedule/tiles.hpp"
#include "schedule/traffic.hpp"

namespace bigfft::detail {
namespace {

/// Tiles in host buffers: one is read while one is computed and one is written.
constexpr int buffer_lanes = 3;

/// What a candidate is completed under.
struct Terms {
  Index device = 0;
  Index host = 0;  ///< Without what is reserved, and without a GPU's staging ring.
  bool on_disk = false;
  bool exact = false;
  bool uses_card = true;  ///< For homes.
};

Tuning buffer_tuning(const Setting& setting, const EngineModel& engine, bool on_disk) {
  const bool files = setting.on_files();
  // Between arrays, a tile that stays in the CPU's cache until it is sent is the fastest.
  const Index between_arrays = engine.has_card ? 16 * MiB : 2 * MiB;
  const int threads = engine.has_card ? 1 : engine.tuning.lanes;
  return {.lanes = buffer_lanes,
          .small_tile = setting.ranks > 1 ? MiB : 32 * MiB,
          // A run in the scratch file is where two passes' tiles meet, so both need to be large.
          .good_tile = files ? (on_disk ? 128 : 32) * MiB : between_arrays,
          .good_run = files ? (on_disk ? MiB : 256 * KiB) : 8 * KiB,
          .poor_run = files ? 4 * KiB : 0,
          .good_tiles = 8,
          .units_per_tile = threads > 1 ? 2 * threads : 1};
}

bool is_beyond_engine(const Schedule& schedule, const Pass& pass, const Port& port, const Setting& setting) {
  if (const Endpoint* endpoint = schedule.endpoint(port.outer, setting))
    return endpoint->is_file || endpoint->is_remote() || !is_local(pass, port, endpoint->boxes);
  const Home& home = schedule.homes[schedule.home_of[port.outer]];
  return !home.scratch_block.empty() || !is_local(pass, port, home.boxes);
}

/// On disk a tile's result takes the place of its source, if it has its shape and type.
bool shares_one_buffer(const Pass& pass, bool may_share) {
  if (!may_share || pass.job.inputs.empty() || pass.job.outputs.size() != 1) return false;
  const Array& from = pass.job.input_array();
  const Array& to = pass.job.output_array();
  return from.shape == to.shape && from.type == to.type &&
         pass.reach[pass.job.inputs[0]] == pass.reach[pass.job.outputs[0]];
}

/// Sets where each buffer lies in a lane's memory, and returns the size of that.
Index lay_out_buffers(const Pass& pass, std::vector<Port>& ports, bool may_share) {
  Index bytes = 0;
  for (Port& port : ports) {
    if (!port.buffer) continue;
    if (port.written && shares_one_buffer(pass, may_share)) {
      port.buffer = 0;
    } else {
      port.buffer = bytes;
      bytes +=
          aligned(product(pass.shape_in(port.array, pass.tile)) * size_of(pass.job.arrays[port.array].type));
    }
  }
  return bytes;
}

class Planner {
 public:
  Planner(std::vector<Candidate> candidates, Setting setting, const EngineModel& engine)
      : candidates_(std::move(candidates)), setting_(std::move(setting)), engine_(engine) {}

  /// In memory unless it does not fit there, or crawls. With `any`, the first schedule that fits will do.
  std::optional<Schedule> within(const Options& options, bool any) const {
    const Index reserved = setting_.reserved(options.host_memory);
    Terms terms{options.device_memory,
                options.host_memory - reserved - (setting_.on_card ? 0 : engine_host_bytes(options, 0))};
    // The CPU's tiles are host memory too, and shrink to leave room for the rest.
    if (!engine_.has_card)
      terms.device = std::min(terms.device, std::max(options.host_memory / 4, least_tile_bytes()));
    terms.uses_card = false;
    const bool may_stay = !setting_.wants_resume || !engine_.has_card || cheapest(terms, true);
    terms.uses_card = engine_.has_card && setting_.ranks == 1;
    std::optional<Schedule> schedule = may_stay ? cheapest(terms, any) : std::nullopt;
    terms.on_disk = true;
    if (setting_.on_files() && (!schedule || (!any && schedule->crawls()))) {
      std::optional<Schedule> on_disk = cheapest(terms, any);
      if (on_disk && (!schedule || 2 * on_disk->seconds < schedule->seconds)) schedule = std::move(on_disk);
    }
    if (schedule) schedule->reserved_bytes = reserved;
    return schedule;
  }

 private:
  Index least_tile_bytes() const {
    Index least = unlimited;
    for (const Candidate& candidate : candidates_) {
      Index most = 0;
      for (Pass pass : candidate.schedule.passes) {
        pass.tile.assign(pass.domain.size(), 1);
        most = std::max(most, engine_.footprint(pass, false).bytes(1));
      }
      least = std::min(least, most);
    }
    return least;
  }

  /// A GPU's exact footprints take long to learn, so only the candidates that could still win are asked for.
  std::optional<Schedule> cheapest(Terms terms, bool any) const {
    constexpr double clearly = 0.9999;
    std::vector<std::pair<double, const Candidate*>> ranking;
    std::optional<Schedule> best;
    double best_cost = HUGE_VAL;
    const auto consider = [&](const Candidate& candidate, std::optional<Schedule> schedule) {
      if (!schedule || schedule->seconds * candidate.handicap >= clearly * best_cost) return;
      best_cost = schedule->seconds * candidate.handicap;
      best = std::move(schedule);
    };
    const bool refines = engine_.has_card && (setting_.window.empty() || terms.exact);
    terms.exact = false;
    for (const Candidate& candidate : candidates_) {
      std::optional<Schedule> schedule = complete(candidate, terms);
      if (schedule) ranking.emplace_back(schedule->seconds * candidate.handicap, &candidate);
      if (!refines) consider(candidate, std::move(schedule));
      if (best && any) return best;
    }
    if (!refines) return best;
    terms.exact = true;
    std::ranges::stable_sort(ranking, {},
                             [](const auto& entry) { return std::floor(1e4 * std::log(entry.first)); });
    for (const auto& [bound, candidate] : ranking) {
      if (best && (any || bound >= 0.9 * best_cost)) break;
      consider(*candidate, complete(*candidate, terms));
    }
    return best;
  }

  bool fit_to_engine(Pass& pass, const Terms& terms) const {
    const int sweeps = setting_.window.empty() ? 1 : buffer_lanes;
    Tuning tuning = engine_.tuning;
    if (engine_.has_card && sweeps > 1) {
      // The outer tiles overlap each other already, and ranks that share a card take turns for each kernel.
      tuning.good_tiles /= sweeps;
      tuning.small_tile = 16 * MiB;
    }
    if (setting_.on_card) tuning = {.small_tile = 16 * GiB};
    pass.nested = !setting_.window.empty();
    pass.on_card = setting_.on_card;
    return fit_tile(pass,
                    {.budget = terms.device,
                     .tuning = tuning,
                     .footprint = [&](const Pass& trial) { return engine_.footprint(trial, terms.exact); },
                     .share = setting_.windowed(largest_share(pass.shares)),
                     .single = pass.blocked,
                     .sweeps = sweeps});
  }

  /// Plans the work on one tile of `pass`. In memory, that is one pass: more would be no better than another
  /// candidate. On disk they save a trip through the scratch file.
  Planner inner_planner(const Pass& pass, bool on_disk) const {
    Setting setting{std::vector<Endpoint>(pass.job.inputs.size()),
                    std::vector<Endpoint>(pass.job.outputs.size())};
    setting.window = pass.domain;
    if (shares_one_buffer(pass, on_disk && !setting_.small_blocks))
      setting.inputs[0].alias_group = setting.outputs[0].alias_group = 0;
    Job job = pass.job;
    for (Array& array : job.arrays) array.constant = false;
    if (on_disk) return {candidates_for(job, setting, engine_), setting, engine_};
    Schedule single = fuse(job, {.groups = {pass.whole | pass.blocked}});
    for (Pass& each : single.passes) each.shares = {box_of(each.domain)};
    return {{{std::move(single)}}, setting, engine_};
  }

  std::optional<Schedule> plan_tile(const Pass& outer, Shape tile, const Terms& terms) {
    for (const int axis : listed(outer.whole)) tile[axis] = unlimited;
    setting_.window = std::move(tile);
    return cheapest({terms.device, unlimited, false, terms.exact, false}, false);
  }

  bool fit_to_buffers(const Schedule& schedule, Pass& pass, const Terms& terms, Index budget) const {
    Planner planner = inner_planner(pass, terms.on_disk);
    std::optional<Schedule> inner;
    const auto footprint = [&](const Pass& trial) {
      const Index buffers = lay_out_buffers(trial, pass.ports, terms.on_disk && !setting_.small_blocks);
      if (buffers > budget) return Footprint{buffers};
      inner = planner.plan_tile(trial, trial.tile, terms);
      return Footprint{buffers, inner ? inner->arena_bytes : unlimited};
    };
    if (!fit_tile(pass, {budget, buffer_tuning(setting_, engine_, terms.on_disk), footprint,
                         largest_share(pass.shares), grain_of(schedule, pass, setting_)})) {
      return false;
    }
    pass.inner = std::make_shared<Schedule>(std::move(inner).value());
    // Shares start where tiles do, so that each tile is one block of the scratch file.
    if (terms.on_disk) pass.shares = even_shares(schedule, pass, pass.tile);
    pass.brief = setting_.ranks > 1 && !setting_.on_files() && is_brief(pass);
    if (pass.brief) pass.lanes = 1;
    pass.traffic = traffic_of(schedule, pass, setting_);
    return true;
  }

  std::optional<Schedule> complete(const Candidate& candidate, const Terms& terms) const {
    if (candidate.only_on_disk && !terms.on_disk) return std::nullopt;
    if (candidate.setting)
      return Planner({}, *candidate.setting, engine_).complete(candidate.schedule, terms);
    return complete(candidate.schedule, terms);
  }

  /// The engine's tiles come first, then the homes in what they leave, then the buffers.
  std::optional<Schedule> complete(Schedule schedule, Terms terms) const {
    schedule.on_card = setting_.on_card;
    schedule.has_card = engine_.has_card;
    schedule.on_files = setting_.on_files();
    schedule.small_blocks = setting_.small_blocks;
    if (schedule.on_card) {
      // On the card the homes come first, as any tile will do and a trip to the host is dear.
      place_in_memory(schedule, setting_, terms.device - terms.device / 8);
      find_strides_on_card(schedule, setting_);
      terms.device -= schedule.card_bytes;
    }
    Terms beside_common = terms;
    if (terms.uses_card && !schedule.on_card)
      beside_common.device -= room_for_common(schedule, terms.device / 3);
    Index tile_bytes = 0;
    for (Pass& pass : schedule.passes) {
      if (!terms.on_disk) {
        const bool fits = fit_to_engine(pass, beside_common) ||
                          (beside_common.device < terms.device && fit_to_engine(pass, terms));
        if (!fits) return std::nullopt;
        tile_bytes = std::max(tile_bytes, pass.bytes());
      } else if (!engine_.has_card) {
        const auto inner = inner_planner(pass, true).plan_tile(pass, largest_share(pass.shares), terms);
        if (!inner) return std::nullopt;
        tile_bytes = std::max(tile_bytes, inner->device_bytes);
      }
    }
    if (terms.on_disk) {
      place_on_disk(schedule);
    } else if (!schedule.on_card) {
      place_in_memory(schedule, setting_, terms.uses_card ? terms.device - tile_bytes : 0);
    }
    terms.device = engine_.has_card ? terms.device - schedule.card_bytes : tile_bytes;
    const Index left =
        terms.host - schedule.home_bytes - schedule.kept_bytes - (engine_.has_card ? 0 : tile_bytes);
    if (left < 0) return std::nullopt;
    // Streaming more than fits is a run with a checkpoint too, though it needs no scratch.
    schedule.resumable =
        terms.on_disk || (setting_.on_files() && schedule.homes.empty() &&
                          schedule.arrays[schedule.inputs[0]].bytes() / setting_.ranks > terms.host);

    schedule.arena_bytes = schedule.home_bytes;
    for (Pass& pass : schedule.passes) {
      for (Port& port : pass.ports) {
        if (is_beyond_engine(schedule, pass, port, setting_)) port.buffer = 0;
      }
      const bool buffered =
          std::ranges::any_of(pass.ports, [](const Port& port) { return port.buffer.has_value(); });
      if (buffered && !fit_to_buffers(schedule, pass, terms, left)) return std::nullopt;
      if (buffered) schedule.arena_bytes = std::max(schedule.arena_bytes, schedule.home_bytes + pass.bytes());
      schedule.device_bytes = std::max(
          schedule.device_bytes, schedule.card_bytes + (buffered ? pass.inner->device_bytes : pass.bytes()));
      schedule.workspace_bytes =
          std::max(schedule.workspace_bytes,
                   buffered ? pass.inner->workspace_bytes : pass.footprint.workspace(pass.lanes));
    }
    if (terms.on_disk) cut_scratch(schedule);
    schedule.seconds = predicted_seconds(schedule, setting_, engine_);
    return schedule;
  }

  std::vector<Candidate> candidates_;
  Setting setting_;
  const EngineModel& engine_;
};

}  // namespace

Schedule plan_job(const Job& job, const Setting& setting, const EngineModel& model, const Options& options) {
  // A tile that the FFT library refuses is only one choice fewer, unless no other is left.
  std::exception_ptr refusal;
  EngineModel engine = model;
  engine.footprint = [&](const Pass& pass, bool exact) {
    try {
      return model.footprint(pass, exact);
    } catch (const Error&) {
      refusal = std::current_exception();
      return Footprint{.refused = true};
    }
  };
  if (auto schedule = Planner(candidates_for(job, setting, engine), setting, engine).within(options, false))
    return *std::move(schedule);
  const Planner planner(candidates_for(job, setting, engine, true), setting, engine);
  if (auto schedule = planner.within(options, false)) return *std::move(schedule);
  if (refusal && !planner.within({options.backend, {}, options.threads, unlimited, unlimited}, true))
    std::rethrow_exception(refusal);
  refuse_budgets(
      job, options, [&](const Options& changed, bool any) { return planner.within(changed, any); },
      [&](const Job& line, Index bytes) {
        const Setting plain{{{}}, {{}}};
        return Planner(candidates_for(line, plain, engine, true), plain, engine)
            .within({options.backend, {}, options.threads, bytes, unlimited}, true)
            .has_value();
      });
}

}  // namespace bigfft::detail
