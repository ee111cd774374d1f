#include "schedule/planner.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "schedule/batches.hpp"
#include "schedule/cost.hpp"
#include "support/text.hpp"

namespace bigfft::detail {
namespace {

/// The disk may be far slower than its rate here, and its space is dear.
bool is_clearly_better(const Schedule& other, const Schedule& best) {
  return weighted_seconds(other) * (other.scratch_bytes > best.scratch_bytes ? 1.6 : 1.1) <
         weighted_seconds(best);
}

/// Returns whether the pass for the job's `checked_sums` fits beside what the schedule keeps.
bool add_input_check(Schedule& schedule, const Job& job, Setting setting, const EngineModel& engine,
                     const Options& options) {
  Job sums;
  sums.input(job.input_array());
  sums.caller_axes = job.caller_axes;
  sums.reduce({.name = "check of the input"}, job.checked_sums, job.input_array());
  setting.inputs.resize(1);
  setting.inputs[0].may_overwrite = false;
  setting.outputs.clear();
  setting.scratch = Scratch::none;
  const Chooser chooser(candidates_for(sums, setting, engine), setting, engine);
  Allowance allowed = chooser.allowance_for(options);
  allowed.host -= schedule.kept_bytes;
  allowed.device -= schedule.kept_card_bytes;
  if (!engine.has_card) {
    // Both arenas are host memory, and each grows to the larger of the two needs.
    allowed.device = std::min(
        {allowed.device, allowed.host - schedule.arena_bytes, (allowed.host - schedule.device_bytes) / 2});
    allowed.host -= schedule.device_bytes;
  }
  std::optional<Schedule> check = chooser.cheapest(allowed, false);
  if (!check) return false;
  for (Index Schedule::*bytes : {&Schedule::device_bytes, &Schedule::arena_bytes})
    schedule.*bytes = std::max(schedule.*bytes, (*check).*bytes);
  schedule.input_check = std::make_shared<Schedule>(*std::move(check));
  return true;
}

}  // namespace

Planner::Planner(const Job& job, Setting setting, const EngineModel& model)
    : job_(job), setting_(std::move(setting)), engine_(model) {
  // A tile that the FFT library refuses is only one choice fewer, unless no other is left.
  engine_.footprint = [this, &model](const Pass& pass, bool exact) {
    try {
      return model.footprint(pass, exact);
    } catch (const Error&) {
      library_refusal_ = std::current_exception();
      return Footprint{.refused = true};
    }
  };
}

const Chooser& Planner::chooser(bool any_split) {
  std::optional<Chooser>& made = any_split ? with_any_split_ : usual_;
  if (!made) made.emplace(candidates_for(job_, setting_, engine_, any_split), setting_, engine_);
  return *made;
}

std::optional<Schedule> Planner::in_memory(const Options& options, bool any, bool any_split) {
  const Chooser& candidates = chooser(any_split);
  const Allowance allowed = candidates.allowance_for(options);
  Allowance without_card = allowed;
  without_card.uses_card = false;
  if (setting_.wants_resume && engine_.has_card && !candidates.cheapest(without_card, true))
    return std::nullopt;
  return candidates.cheapest(allowed, any);
}

std::optional<Schedule> Planner::on_disk(const Options& options, bool any, bool any_split) {
  if (setting_.scratch == Scratch::none || setting_.device_arrays) return std::nullopt;
  Allowance allowed = chooser(any_split).allowance_for(options);
  allowed.on_disk = true;
  return chooser(any_split).cheapest(allowed, any);
}

std::optional<Schedule> Planner::within(const Options& options, bool any) {
  std::optional<Schedule> schedule = for_steps(options, any);
  if (schedule && !job_.checked_sums.empty() && !add_input_check(*schedule, job_, setting_, engine_, options))
    return std::nullopt;
  return schedule;
}

// Each way is tried only if those before it do not fit, or leave much to gain.
std::optional<Schedule> Planner::for_steps(const Options& options, bool any) {
  // Such batches run one after another in any case, so homes for more than one are only a last resort.
  std::optional<Schedule> best;
  if (!job_.separate.empty()) best = plan_in_parts(job_, setting_, engine_, options, any);
  if (best) {
    best->reserved_bytes = setting_.reserved(options.host_memory);
    return best;
  }
  best = in_memory(options, any, false);
  const bool is_awkward = setting_.on_files() && has_few_long_lines(job_);
  const auto is_poor = [&](double share) { return !best || (!any && share_of_calls(*best) > share); };
  const auto wants_another = [&] { return is_poor(0.1) || (!any && is_awkward); };
  const auto offer = [&](std::optional<Schedule> other) {
    if (other && (!best || is_clearly_better(*other, *best))) best = std::move(other);
  };
  if (wants_another() || (!any && moves_more_than_its_ends(*best, setting_))) {
    std::optional<Schedule> parts = plan_in_parts(job_, setting_, engine_, options, any);
    if (parts && (!best || gains_by_parts(*parts, *best))) best = std::move(parts);
  }
  if (wants_another()) offer(on_disk(options, any, false));
  // Splits of every axis take long to try.
  if (best ? is_poor(0.6) && !splittable(job_).empty() : any_split_adds_candidates(job_)) {
    offer(in_memory(options, any, true));
    if (is_poor(0.1)) offer(on_disk(options, any, true));
  }
  if (best) best->reserved_bytes = setting_.reserved(options.host_memory);
  return best;
}

void Planner::refuse(const Options& options, const Replan& replan) {
  if (library_refusal_ && !replan({options.backend, {}, options.threads, unlimited, unlimited}, true))
    std::rethrow_exception(library_refusal_);
  const auto fits = [&](const Job& line, Index bytes) {
    return Planner(line, {{{}}, {{}}}, engine_)
        .within({options.backend, {}, options.threads, bytes, unlimited}, true)
        .has_value();
  };
  refuse_budgets(job_, options, replan, fits, [&] { return advice(options); });
}

std::string Planner::advice(const Options& options) const {
  Setting eased = setting_;
  const auto fits = [&] { return Planner(job_, eased, engine_).within(options, true).has_value(); };
  if (eased.scratch == Scratch::none) {
    eased.scratch = Scratch::per_rank;
    eased.device_arrays = false;
    if (fits()) return "; or name a folder in `scratch`, and it goes through disk";
  }
  std::string chunks;
  for (const bool output : {false, true}) {
    std::vector<Endpoint>& endpoints = output ? eased.outputs : eased.inputs;
    for (std::size_t i = 0; i < endpoints.size(); ++i) {
      const Shape grain = picked(std::exchange(endpoints[i].grain, {}), inverse_order(job_.caller_axes));
      if (product(grain) == 1) continue;
      chunks += fmt::format("{}{} of the {}", chunks.empty() ? "" : ", ", shape_text(grain),
                            (output ? job_.output_array(i) : job_.input_array(i)).name);
    }
  }
  if (chunks.empty() || !fits()) return "";
  return fmt::format("; chunks must fit whole ({}), and smaller ones{} would do", chunks,
                     setting_.scratch == Scratch::none ? " and a folder in `scratch`" : "");
}

Schedule plan_job(const Job& job, const Setting& setting, const EngineModel& model, const Options& options) {
  Planner planner(job, setting, model);
  if (std::optional<Schedule> schedule = planner.within(options)) return *std::move(schedule);
  planner.refuse(options, [&](const Options& changed, bool any) { return planner.within(changed, any); });
}

}  // namespace bigfft::detail
