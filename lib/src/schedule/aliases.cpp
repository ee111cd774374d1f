#include "schedule/aliases.hpp"

#include <algorithm>

#include "schedule/planner.hpp"

namespace bigfft::detail {
namespace {

Setting without_aliases(Setting setting) {
  for (Endpoint& input : setting.inputs) input.alias_group.reset();
  setting.aliases_align = true;
  return setting;
}

/// A schedule for host arrays takes those on the device too, and only such a one can use the disk.
Setting through_disk(Setting setting) {
  setting.scratch = Scratch::per_rank;
  setting.device_arrays = false;
  return setting;
}

bool may_alias(const Setting& setting) {
  return std::ranges::any_of(setting.inputs, [&](const Endpoint& input) {
    return std::ranges::any_of(setting.outputs,
                               [&](const Endpoint& output) { return input.may_alias(output); });
  });
}

/// Whether the schedule for aliases can wait until a call needs it. What is kept can be made only once. Ranks
/// whose input and output lie differently are mostly called in place, and queued work must not allocate.
bool may_wait(const Job& job, const Setting& setting) {
  return may_alias(setting) && !setting.aliases_certain && setting.aliases_align &&
         std::ranges::none_of(job.arrays, &Array::constant) &&
         (!setting.device_arrays || !splittable(job).empty());
}

bool takes_much_more(const Schedule& safe, const Schedule& apart) {
  return safe.scratch_bytes > apart.scratch_bytes ||
         (safe.seconds >= apart.seconds &&
          safe.home_bytes + safe.card_bytes > apart.home_bytes + apart.card_bytes + 64 * MiB);
}

bool fit_together(const Schedule& a, const Schedule& b, const Options& options) {
  const Index engine_bytes = engine_host_bytes(options, std::max(a.device_bytes, b.device_bytes));
  const Index host_bytes =
      std::max(a.arena_bytes, b.arena_bytes) + a.reserved_bytes + a.kept_bytes + b.kept_bytes + engine_bytes;
  // Each took all the room on the card for its own.
  return host_bytes <= options.host_memory && a.kept_card_bytes + b.kept_card_bytes == 0;
}

}  // namespace

std::vector<Schedule> plan_arrays(const Job& job, const Setting& setting, const EngineModel& engine,
                                  const Options& options) {
  Planner with_aliases(job, setting, engine);
  std::optional<Schedule> safe = with_aliases.within(options);
  if (safe && (!safe->pays_for_aliases || setting.aliases_certain)) return {*std::move(safe)};
  if (!safe && setting.device_arrays && setting.scratch != Scratch::none)
    return plan_arrays(job, through_disk(setting), engine, options);

  Planner separate(job, without_aliases(setting), engine);
  const auto plan_apart = [&](const Options& budgets, bool any) {
    std::optional<Schedule> schedule = separate.within(budgets, any);
    if (schedule) schedule->allows_aliases = false;
    return schedule;
  };
  const bool waits = may_wait(job, setting);
  if (!safe) {
    Planner spilled(job, through_disk(setting), engine);
    const auto plan_first = [&](const Options& budgets, bool any) {
      std::optional<Schedule> apart = waits ? plan_apart(budgets, any) : std::nullopt;
      return apart && spilled.within(budgets, true) ? apart : std::nullopt;
    };
    if (std::optional<Schedule> apart = plan_first(options, false)) return {*std::move(apart)};
    with_aliases.refuse(options, [&](const Options& budgets, bool any) {
      std::optional<Schedule> schedule = with_aliases.within(budgets, any);
      return schedule ? schedule : plan_first(budgets, any);
    });
  }
  std::optional<Schedule> apart = plan_apart(options, false);
  if (!apart) return {*std::move(safe)};
  if (waits && takes_much_more(*safe, *apart)) return {*std::move(apart)};
  if (apart->seconds > 0.95 * safe->seconds) return {*std::move(safe)};
  if (fit_together(*apart, *safe, options)) return {*std::move(apart), *std::move(safe)};
  return {*std::move(waits ? apart : safe)};
}

Schedule plan_for_aliases(const Job& job, const Setting& setting, const EngineModel& engine,
                          const Options& options) {
  if (std::optional<Schedule> schedule = Planner(job, setting, engine).within(options))
    return *std::move(schedule);
  return plan_job(job, through_disk(setting), engine, options);
}

}  // namespace bigfft::detail
