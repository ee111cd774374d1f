#include "execution/array_plan.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "execution/arrays.hpp"
#include "schedule/aliases.hpp"
#include "stores/memory_store.hpp"

namespace bigfft::detail {
namespace {

constexpr const char* same_contexts = "their contexts need the same back end, threads and scratch";

/// The figures of the first schedule, with the memory that all take together.
Report report_of(const std::vector<Schedule>& schedules, const Resources& resources) {
  Report report = planned_report(schedules.front(), resources);
  if (schedules.size() == 1) return report;
  const auto need = [](const Schedule& schedule) { return need_of(schedule, schedule.reserved_bytes); };
  report.memory = resources.memory_for(need(schedules.front()).beside(need(schedules.back())));
  report.memory.scratch_bytes = schedules.front().scratch_bytes + schedules.back().scratch_bytes;
  return report;
}

bool has_constants(const Job& job) { return std::ranges::any_of(job.arrays, &Array::constant); }

/// cuFFT can work on the caller's arrays where they lie if they are `aligned` to whole complex values.
Setting for_device_arrays(Setting setting, const Call& call, bool aligned) {
  setting.device_arrays = true;
  for (std::size_t i = 0; i < setting.inputs.size(); ++i)
    setting.inputs[i].aligned_on_device =
        aligned && !call.inputs[i].address && call.inputs[i].type == call.job.input_array(i).type;
  for (Endpoint& output : setting.outputs) output.aligned_on_device = aligned;
  return setting;
}

/// The totals of an execution, and a GPU's on their way to them, and the values that the job holds. A few are
/// lost in the size of the process.
Index bytes_beside_arena(const Job& job, const Resources& resources) {
  const Index bytes =
      job.sums() * Index{sizeof(double)} * (resources.model().has_card ? 2 : 1) + job.held_bytes();
  return bytes < MiB ? 0 : aligned(bytes);
}

/// The call, the resources and the team must outlive it.
Setting setting_for(const Call& call, const ArrayLayouts& layouts, const StoreUse& stores,
                    const Resources& resources, const Team& team) {
  if (stores.any() && team.size() > 1)
    throw InvalidArgument("a plan across ranks takes arrays in memory, and no stores; use a job on files");
  Setting setting = stores.applied_to(layouts.setting());
  setting.scratch = resources.options().scratch.empty() ? Scratch::none : Scratch::per_rank;
  setting.reserved = [&](Index host_budget) {
    return team.exchange_bytes(host_budget) + bytes_beside_arena(call.job, resources);
  };
  if (!call.on_device) return setting;
  if (!resources.model().has_card) throw InvalidArgument("a plan that is on_device needs the cuda back end");
  if (team.size() == 1) setting.keepable_on_card = resources.keepable_on_card();
  return for_device_arrays(std::move(setting), call, !has_constants(call.job));
}

/// Collective.
Options least_budgets(Options options, Team& team) {
  options.device_memory = team.least(options.device_memory);
  options.host_memory = team.least(options.host_memory);
  return options;
}

std::vector<Schedule> first_schedules(const Call& call, ArrayLayouts& layouts, Setting& setting,
                                      const EngineModel& engine, const Options& options) {
  try {
    return plan_arrays(call.job, setting, engine, options);
  } catch (const BudgetTooSmall&) {
    if (!layouts.give_up_input(call)) throw;
    setting.inputs[0].may_overwrite = true;
    return plan_arrays(call.job, setting, engine, options);
  }
}

/// What is kept is made only once, so a plan with constants starts from schedules for any alignment. Those
/// for aligned arrays take their place if they keep the same, and it then returns the former.
std::vector<Schedule> prefer_aligned(std::vector<Schedule>& schedules, Setting& setting, const Call& call,
                                     const EngineModel& engine, const Options& options) {
  if (!call.on_device || !has_constants(call.job) || setting.ranks > 1) return {};
  Setting aligned = for_device_arrays(setting, call, true);
  std::vector<Schedule> faster = plan_arrays(call.job, aligned, engine, options);
  if (!std::ranges::equal(schedules, faster, &Schedule::keeps_the_same)) return {};
  setting = std::move(aligned);
  return std::exchange(schedules, std::move(faster));
}

Report estimate_for(const Call& call, ArrayLayouts layouts, const Options& options, Team& team) {
  std::optional<Resources> resources;
  team.together([&] { resources.emplace(options, true); });
  if (call.is_idle()) return {resources->options().backend, team.size()};
  const Options budgets = least_budgets(resources->options(), team);
  Report report;
  team.together([&] {
    Setting setting = setting_for(call, layouts, StoreUse(call), *resources, team);
    std::vector<Schedule> schedules = first_schedules(call, layouts, setting, resources->model(), budgets);
    prefer_aligned(schedules, setting, call, resources->model(), budgets);
    report = report_of(schedules, *resources);
  });
  report.memory.overhead_bytes = 0;
  take_largest(report.memory, team);
  return report;
}

}  // namespace

ArrayPlan::ArrayPlan(std::shared_ptr<Resources> resources, Call call)
    : resources_(std::move(resources)),
      team_(std::make_unique<Team>()),
      call_(std::move(call)),
      layouts_(call_) {
  plan();
}

ArrayPlan::ArrayPlan(std::shared_ptr<Resources> resources, Call call, std::unique_ptr<Team> team,
                     Distribution distribution)
    : resources_(std::move(resources)),
      team_(std::move(team)),
      call_(std::move(call)),
      layouts_(call_, std::move(distribution), *team_) {
  plan();
}

Report ArrayPlan::estimate(Call call, const Options& options) {
  ArrayLayouts layouts(call);
  Team alone;
  return estimate_for(call, std::move(layouts), options, alone);
}

Report ArrayPlan::estimate(const Call& call, const Options& options, Team& team, Distribution distribution) {
  return estimate_for(call, {call, std::move(distribution), team}, options, team);
}

void ArrayPlan::plan() {
  report_ = {resources_->options().backend, team_->size()};
  if (call_.is_idle()) return;
  options_ = least_budgets(resources_->options(), *team_);
  team_->require_same(std::to_string(team_->exchange_bytes(options_.host_memory)),
                      "they need the same BIGFFT_MPI_MESSAGE_BYTES");
  std::optional<Resources::Lock> lock;
  std::string agreed;
  Stores stores;
  Execution constants;
  team_->together([&] {
    lock.emplace(*resources_);
    planned_.setting = setting_for(call_, layouts_, planned_.stores, *resources_, *team_);
    for (std::size_t i = 0; i < call_.inputs.size(); ++i) {
      StoreRef& ends = constants.inputs.emplace_back();
      if (!call_.inputs[i].address) continue;
      View array = layouts_.bind_given(call_, i);
      resources_->engine().wait_for_device();
      locate(array, call_.inputs[i]);
      ends = open(array, {}, stores);
    }
    std::vector<Schedule> schedules =
        first_schedules(call_, layouts_, planned_.setting, resources_->model(), budgets());
    unaligned_ = prefer_aligned(schedules, planned_.setting, call_, resources_->model(), budgets());
    report_ = report_of(schedules, *resources_);
    agreed = add_executors(planned_, std::move(schedules));
  });
  team_->require_same(agreed, same_contexts);
  report_.memory.overhead_bytes = resources_->overhead_bytes();
  for (const auto& executor : planned_.executors) executor->run_constants(constants);
  take_largest(report_.memory, *team_);
}

Executor* ArrayPlan::Variant::executor(bool aliased) const {
  if (!aliased) return executors.front().get();
  return executors.back()->schedule().allows_aliases ? executors.back().get() : nullptr;
}

std::string ArrayPlan::add_executors(Variant& variant, std::vector<Schedule> schedules) {
  std::string text;
  for (Schedule& schedule : schedules) {
    if (team_->size() > 1) text += schedule.text();
    variant.executors.push_back(std::make_unique<Executor>(*resources_, *team_, std::move(schedule),
                                                           team_->exchange_bytes(options_.host_memory)));
  }
  return text;
}

std::string ArrayPlan::add_executor_for_aliases(Variant& variant) {
  return add_executors(
      variant, {plan_for_aliases(call_.job, beside_kept(variant.setting), resources_->model(), budgets())});
}

Setting ArrayPlan::beside_kept(Setting setting) const {
  // Ranks must plan alike, and may keep different amounts.
  const Index kept = team_->size() == 1 ? resources_->kept_bytes() : 0;
  setting.reserved = [own = setting.reserved, kept](Index host_budget) { return own(host_budget) + kept; };
  return setting;
}

Options ArrayPlan::budgets() const {
  Options options = options_;
  if (team_->size() == 1) options.device_memory -= resources_->kept_card_bytes();
  return options;
}

ArrayPlan::Variant& ArrayPlan::variant_for(const ArrayLayouts::Bound& arrays, const StoreUse& stores) {
  if (stores != planned_.stores) return variant_for_stores(stores);
  const auto suits_cufft = [](const View& array) {
    return array.place == Place::device &&
           reinterpret_cast<std::uintptr_t>(array.data) % size_of(complex_of(array.type)) == 0;
  };
  bool aligned = std::ranges::all_of(arrays.outputs, suits_cufft);
  for (std::size_t i = 0; i < arrays.inputs.size(); ++i)
    aligned &= call_.inputs[i].address || suits_cufft(arrays.inputs[i]);
  if (aligned == call_.on_device || team_->size() > 1 || (has_constants(call_.job) && unaligned_.empty()))
    return planned_;
  if (!other_alignment_) plan_other_alignment(aligned);
  Variant& other = other_alignment_.value();
  const bool serves = !other.executors.empty() && other.executor(arrays.aliased) != nullptr;
  return serves || call_.on_device ? other : planned_;
}

ArrayPlan::Variant& ArrayPlan::variant_for_stores(const StoreUse& stores) {
  if (other_stores_ && other_stores_->stores == stores) return *other_stores_;
  const auto is_given = [](const Argument& input) { return static_cast<bool>(input.address); };
  if (has_constants(call_.job) && std::ranges::any_of(call_.inputs, is_given)) {
    throw InvalidArgument(
        stores.aliased() ? "a plan that keeps what it has made of a kernel writes to the store that it reads "
                           "only if it was made for that; set `is_first_input` in the output's port"
                         : "a plan that keeps what it has made of a kernel takes only the stores and chunks "
                           "that it was made for; make another plan");
  }
  other_stores_.reset();
  Variant made{stores, setting_for(call_, layouts_, stores, *resources_, *team_)};
  add_executors(made, plan_arrays(call_.job, beside_kept(made.setting), resources_->model(), budgets()));
  for (const auto& executor : made.executors) executor->run_constants({});
  return other_stores_.emplace(std::move(made));
}

void ArrayPlan::plan_other_alignment(bool aligned) {
  Variant made{planned_.stores, for_device_arrays(planned_.setting, call_, aligned)};
  if (!unaligned_.empty()) {
    for (std::size_t i = 0; i < unaligned_.size(); ++i)
      made.executors.push_back(
          std::make_unique<Executor>(*resources_, *team_, unaligned_[i], 0, planned_.executors[i].get()));
    other_alignment_ = std::move(made);
    return;
  }
  Options options = budgets();
  // Where the planned way would do, this one must manage with the memory that the context holds already.
  if (!call_.on_device) {
    options.device_memory = resources_->memory().device_bytes - resources_->kept_card_bytes();
    made.setting.scratch = Scratch::none;
  }
  try {
    std::vector<Schedule> schedules = plan_arrays(call_.job, made.setting, resources_->model(), options);
    const auto needs_more = [&](const Schedule& schedule) {
      return schedule.arena_bytes > planned_.executors.back()->schedule().arena_bytes;
    };
    if (call_.on_device || std::ranges::none_of(schedules, needs_more))
      add_executors(made, std::move(schedules));
  } catch (const Error&) {
    if (call_.on_device) throw;
    made.executors.clear();
  }
  other_alignment_ = std::move(made);
}

void ArrayPlan::to_arguments(std::span<const Input>& inputs, std::span<const Output>& outputs,
                             std::optional<ArgumentPointers>& held) const {
  if (!call_.named) return;
  held.emplace(call_, arrays(), inputs, outputs);
  inputs = held->inputs;
  outputs = held->outputs;
}

void ArrayPlan::locate(View& array, const Argument& argument) const {
  if (array.box.size() == 0) return;
  array.place = resources_->engine().locate(extent_of(array).first, extent_of(array).last);
  if (array.place != Place::device) {
    if (argument.address) return check_kernel(array);
    if (call_.on_device)
      throw InvalidArgument(
          fmt::format("the {} is not in device memory, but the plan is on_device", argument.name));
  } else if ((argument.address && !call_.on_device) || is_integer(array.type)) {
    throw InvalidArgument(fmt::format("the {} is not in host memory", argument.name));
  }
}

StoreRef ArrayPlan::open(const View& array, const Endpoint& endpoint, Stores& stores) const {
  stores.push_back(endpoint.boxes.empty() ? std::make_unique<MemoryStore>(Pieces{array})
                                          : team_->distribute(endpoint.boxes, array));
  return {stores.back().get(), stores.back().get()};
}

Execution ArrayPlan::open(const ArrayLayouts::Bound& arrays, std::span<const Input> inputs,
                          std::span<const Output> outputs, Stores& stores) const {
  const auto open_callers = [&](ArrayStore& store, const Argument& argument) -> StoreRef {
    stores.push_back(open_store(store, argument, call_.job.caller_axes));
    return {stores.back().get(), stores.back().get()};
  };
  Execution execution;
  const Setting& setting = layouts_.setting();
  for (std::size_t i = 0; i < arrays.inputs.size(); ++i) {
    ArrayStore* store = i < inputs.size() ? inputs[i].store : nullptr;
    execution.inputs.push_back(store != nullptr ? open_callers(*store, call_.inputs[i])
                                                : open(arrays.inputs[i], setting.inputs[i], stores));
  }
  for (std::size_t i = 0; i < arrays.outputs.size(); ++i) {
    ArrayStore* store = outputs[i].store;
    execution.outputs.push_back(store != nullptr ? open_callers(*store, call_.outputs[i])
                                                 : open(arrays.outputs[i], setting.outputs[i], stores));
  }
  for (const auto* views : {&arrays.inputs, &arrays.outputs}) {
    for (const View& array : *views) {
      execution.first_engine_only |= array.place == Place::device;
      execution.has_pageable |= array.place == Place::pageable && array.bytes() > 0;
    }
  }
  return execution;
}

Report ArrayPlan::execute(std::span<const Input> inputs, std::span<const Output> outputs,
                          const Monitor& monitor, std::span<double> sums) {
  team_->require_running();
  if (call_.is_idle()) return report_;
  if (const auto given = std::as_bytes(sums.first(std::min(sums.size(), call_.job.arguments.size())));
      !given.empty())
    team_->require_same({reinterpret_cast<const char*>(given.data()), given.size()},
                        "they must all give the same numbers");
  std::optional<ArgumentPointers> pointers;
  std::optional<Resources::Lock> lock;
  Stores stores;
  Execution execution;
  Variant* variant = nullptr;
  const bool aliased = team_->together_any([&] {
    to_arguments(inputs, outputs, pointers);
    ArrayLayouts::Bound arrays = layouts_.bind(call_, inputs, outputs);
    const StoreUse use(call_, inputs, outputs);
    arrays.aliased |= use.aliased();
    lock.emplace(*resources_);
    for (const auto& engine : resources_->engines()) engine->wait_for_device();
    for (std::size_t i = 0; i < arrays.inputs.size(); ++i) locate(arrays.inputs[i], call_.inputs[i]);
    for (std::size_t i = 0; i < arrays.outputs.size(); ++i) locate(arrays.outputs[i], call_.outputs[i]);
    variant = &variant_for(arrays, use);
    if (Executor* likely = variant->executor(arrays.aliased)) likely->reserve();
    execution = open(arrays, inputs, outputs, stores);
    return arrays.aliased;
  });
  if (variant->executor(aliased) == nullptr) {
    std::string agreed;
    try {
      team_->together([&] { agreed = add_executor_for_aliases(*variant); });
      team_->require_same(agreed, same_contexts);
    } catch (...) {
      // It may have failed on another rank only.
      variant->executors.resize(1);
      throw;
    }
  } else if (aliased && variant->executors.size() > 1) {
    // This rank's own arrays may be separate.
    team_->together([&] { variant->executor(true)->reserve(); });
  }
  Executor& executor = *variant->executor(aliased);
  execution.sums = sums;
  execution.monitor = monitor;
  if (call_.check_input) call_.check_input(executor.sums_to_check(execution));
  Report report = executor.run(execution);
  if (variant == &planned_ && (!aliased || report.memory.host_bytes <= report_.memory.host_bytes)) {
    const Index scratch_bytes = std::max(report.memory.scratch_bytes, report_.memory.scratch_bytes);
    report.memory = report_.memory;
    report.memory.scratch_bytes = scratch_bytes;
  }
  return report;
}

void ArrayPlan::enqueue(std::span<const Input> inputs, std::span<const Output> outputs, void* stream,
                        std::span<double> numbers) {
  if (!call_.on_device) throw InvalidArgument("only a plan that was made on_device can enqueue; use execute");
  if (call_.is_idle()) return;
  std::optional<ArgumentPointers> pointers;
  to_arguments(inputs, outputs, pointers);
  ArrayLayouts::Bound arrays = layouts_.bind(call_, inputs, outputs);
  const Resources::Lock lock(*resources_);
  // Asking CUDA where an array lies takes as long as a small transform, and a solver passes the same few.
  const auto locate_once = [&](View& array, const Argument& argument) {
    constexpr std::size_t remembered = 64;
    array.place = Place::device;
    if (!argument.address && std::ranges::count(seen_on_card_, array.data) != 0) return;
    locate(array, argument);
    if (seen_on_card_.size() == remembered) seen_on_card_.clear();
    if (!argument.address) seen_on_card_.push_back(array.data);
  };
  for (std::size_t i = 0; i < arrays.inputs.size(); ++i) locate_once(arrays.inputs[i], call_.inputs[i]);
  for (std::size_t i = 0; i < arrays.outputs.size(); ++i) locate_once(arrays.outputs[i], call_.outputs[i]);
  Variant& variant = variant_for(arrays, StoreUse(call_, inputs, outputs));
  if (variant.executor(arrays.aliased) == nullptr) add_executor_for_aliases(variant);
  Executor& executor = *variant.executor(arrays.aliased);
  executor.reserve();
  Stores stores;
  const auto run = [&] {
    Execution execution = open(arrays, inputs, outputs, stores);
    execution.sums = numbers;
    executor.run(execution);
  };
  if (!executor.schedule().device_arrays) {
    // Work that goes through disk cannot be queued.
    resources_->engine().wait_for_device();
    return run();
  }

  const auto end_queue = [](Engine* engine) { engine->end_queue(); };
  const std::unique_ptr<Engine, decltype(end_queue)> engine(&resources_->engine(), end_queue);
  if (engine->begin_queue(stream, executor.schedule().device_bytes + executor.schedule().arena_bytes > 0)) {
    for (const Buffer& arena : resources_->hold_arenas()) captured_arenas_.insert(arena);
  }
  if (executor.is_one_tile()) return executor.run_one_tile(arrays.inputs, arrays.outputs, numbers);
  run();
}

}  // namespace bigfft::detail
