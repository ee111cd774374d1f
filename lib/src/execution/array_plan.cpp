#include "execution/array_plan.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "execution/arrays.hpp"
#include "execution/signs.hpp"
#include "recipes/recipes.hpp"
#include "schedule/planner.hpp"
#include "stores/memory_store.hpp"

namespace bigfft::detail {
namespace {

Setting without_aliases(Setting setting) {
  for (Endpoint& input : setting.inputs) input.alias_group.reset();
  return setting;
}

/// A schedule that splits an axis of arrays that are apart, if there is one. It throws only to name a budget
/// with which there is.
std::optional<Schedule> split_apart(const Job& job, const Setting& setting, const EngineModel& engine,
                                    Options options) {
  const Setting apart = without_aliases(setting);
  try {
    if (Schedule schedule = plan_job(job, apart, engine, options); schedule.split) return schedule;
  } catch (const BudgetTooSmall& refusal) {
    options.host_memory = refusal.smallest();
    if (plan_job(job, apart, engine, options).split) throw;
  }
  return std::nullopt;
}

/// If it costs time to allow for outputs that are inputs, a schedule that does not comes first. A large array
/// whose lines must be split would need a second array for that, so it gets one only when it turns out to.
std::vector<Schedule> schedules_for(const Job& job, const Setting& setting, const EngineModel& engine,
                                    Options options) {
  std::optional<Schedule> safe;
  const bool may_wait = setting.ranks == 1 && !setting.aliases_certain;
  const auto plan_apart = [&] { return plan_job(job, without_aliases(setting), engine, options); };
  try {
    safe = plan_job(job, setting, engine, options);
  } catch (const BudgetTooSmall& refusal) {
    if (!may_wait || refusal.budget() != Budget::host || splittable(job).empty()) throw;
    if (std::optional<Schedule> fast = split_apart(job, setting, engine, options)) return {*std::move(fast)};
    throw;
  }
  if (!safe->guards_inputs || setting.aliases_certain) return {*std::move(safe)};
  if (safe->split && may_wait && safe->home_bytes + safe->card_bytes > 64 * MiB) return {plan_apart()};
  // The two share the arenas, so on the CPU the second one's tiles must fit beside the first one's homes.
  const Resources::Need need = need_of(*safe, safe->reserved_bytes);
  if (!engine.has_card)
    options.device_memory =
        std::min(options.device_memory, options.host_memory - need.arena_bytes - need.other_bytes);
  Schedule fast = plan_apart();
  const Resources::Need both = need.beside(need_of(fast, fast.reserved_bytes));
  if (fast.seconds > 0.95 * safe->seconds ||
      both.arena_bytes + both.other_bytes + engine_host_bytes(options, both.device_bytes) >
          options.host_memory) {
    return {*std::move(safe)};
  }
  return {std::move(fast), *std::move(safe)};
}

Memory memory_of(const Schedule& first, const Schedule& last, const Resources& resources) {
  const Resources::Need need = need_of(first, first.reserved_bytes);
  return resources.memory_for(&first == &last ? need : need.beside(need_of(last, last.reserved_bytes)));
}

bool has_constants(const Job& job) { return std::ranges::any_of(job.arrays, &Array::constant); }

/// cuFFT can work on the caller's arrays where they lie if they are `aligned` to whole complex values.
Setting for_card(Setting setting, const Call& call, bool aligned) {
  setting.on_card = true;
  for (std::size_t i = 0; i < setting.inputs.size(); ++i)
    setting.inputs[i].on_card =
        aligned && !call.inputs[i].address && call.inputs[i].type == call.job.input_array(i).type;
  for (Endpoint& output : setting.outputs) output.on_card = aligned;
  return setting;
}

/// What is kept is made only once, so a job with constants has no alternative, and must take any alignment.
Setting planned_setting(const Call& call, const ArrayLayouts& layouts, const Resources& resources) {
  if (!call.on_device) return layouts.setting();
  if (!resources.model().has_card) throw InvalidArgument("a plan that is on_device needs the cuda back end");
  return for_card(layouts.setting(), call, !has_constants(call.job));
}

/// The totals of an execution, and a GPU's on their way to them, and the values that the job holds. A few are
/// lost in the size of the process.
Index bytes_beside_arena(const Job& job, const Resources& resources) {
  const Index bytes =
      job.sums() * Index{sizeof(double)} * (resources.model().has_card ? 2 : 1) + job.held_bytes();
  return bytes < MiB ? 0 : aligned(bytes);
}

Box own_box(const std::vector<std::vector<Box>>& boxes, const Team& team) {
  return boxes.empty() ? Box() : boxes[0][team.rank()];
}

}  // namespace

ArrayPlan::ArrayPlan(std::shared_ptr<Resources> resources, Call call)
    : resources_(std::move(resources)),
      team_(std::make_unique<Team>()),
      call_(std::move(call)),
      layouts_(call_),
      on_card_(call_.on_device) {
  plan();
}

ArrayPlan::ArrayPlan(std::shared_ptr<Resources> resources, Call call, std::unique_ptr<Team> team,
                     Distribution distribution)
    : resources_(std::move(resources)),
      team_(std::move(team)),
      call_(std::move(call)),
      input_box_(own_box(distribution.inputs, *team_)),
      output_box_(own_box(distribution.outputs, *team_)),
      layouts_(call_, std::move(distribution), *team_) {
  plan();
}

Report ArrayPlan::estimate(Call call, const Options& options) {
  const ArrayLayouts layouts(call);
  const Resources resources(options, true);
  Setting setting = planned_setting(call, layouts, resources);
  setting.reserved = [&](Index /*host_budget*/) { return bytes_beside_arena(call.job, resources); };
  const std::vector<Schedule> schedules =
      schedules_for(call.job, setting, resources.model(), resources.options());
  Report report = planned_report(schedules.front(), resources);
  report.memory = memory_of(schedules.front(), schedules.back(), resources);
  report.memory.overhead_bytes = 0;
  return report;
}

void ArrayPlan::plan() {
  Options options = resources_->options();
  options.device_memory = team_->least(options.device_memory);
  options.host_memory = team_->least(options.host_memory);
  const Index exchange_bytes = team_->exchange_bytes(options.host_memory);
  team_->require_same(std::to_string(exchange_bytes), "they need the same BIGFFT_MPI_MESSAGE_BYTES");
  Setting setting = on_card_ ? planned_setting(call_, layouts_, *resources_) : layouts_.setting();
  setting.reserved = [&](Index host_budget) {
    return team_->exchange_bytes(host_budget) + bytes_beside_arena(call_.job, *resources_);
  };

  std::optional<Resources::Lock> lock;
  std::string agreed;
  Stores stores;
  Execution constants;
  team_->together([&] {
    lock.emplace(*resources_);
    for (std::size_t i = 0; i < call_.inputs.size(); ++i) {
      StoreRef& ends = constants.inputs.emplace_back();
      if (!call_.inputs[i].address) continue;
      View array = layouts_.bind_given(call_, i);
      resources_->engine().wait_for_device();
      locate(array, call_.inputs[i]);
      ends = open(array, {}, stores);
    }
    std::vector<Schedule> schedules;
    try {
      schedules = schedules_for(call_.job, setting, resources_->model(), options);
    } catch (const BudgetTooSmall&) {
      if (!layouts_.give_up_input(call_)) throw;
      setting.inputs[0].spare = true;
      schedules = schedules_for(call_.job, setting, resources_->model(), options);
    }
    for (Schedule& schedule : schedules) {
      if (team_->size() > 1) agreed += schedule.text();
      planned_.push_back(
          std::make_unique<Executor>(*resources_, *team_, std::move(schedule), exchange_bytes));
    }
  });
  team_->require_same(agreed, "their contexts need the same back end and threads");
  for (const auto& executor : planned_) executor->run_constants(constants);
  report_ = planned_.front()->report();
  report_.memory = memory_of(planned_.front()->schedule(), planned_.back()->schedule(), *resources_);
  take_largest(report_.memory, *team_);
}

void ArrayPlan::locate(View& array, const Argument& argument) const {
  if (array.box.size() == 0) return;
  array.place = resources_->engine().locate(extent_of(array).first, extent_of(array).last);
  if (array.place != Place::device) {
    if (argument.address) return check_kernel(array);
    if (on_card_)
      throw InvalidArgument(
          fmt::format("the {} is not in device memory, but the plan is on_device", argument.name));
  } else if (argument.address && !on_card_) {
    throw InvalidArgument(fmt::format("the {} is not in host memory", argument.name));
  }
}

StoreRef ArrayPlan::open(const View& array, const Endpoint& endpoint, Stores& stores) const {
  stores.push_back(endpoint.boxes.empty() ? std::make_unique<MemoryStore>(Pieces{array})
                                          : team_->distribute(endpoint.boxes, array));
  return {stores.back().get(), stores.back().get()};
}

Execution ArrayPlan::open(const ArrayLayouts::Bound& arrays, Stores& stores) const {
  Execution execution;
  const Setting& setting = layouts_.setting();
  for (std::size_t i = 0; i < arrays.inputs.size(); ++i)
    execution.inputs.push_back(open(arrays.inputs[i], setting.inputs[i], stores));
  for (std::size_t i = 0; i < arrays.outputs.size(); ++i)
    execution.outputs.push_back(open(arrays.outputs[i], setting.outputs[i], stores));
  return execution;
}

const ArrayPlan::Executors& ArrayPlan::executors_for(const ArrayLayouts::Bound& arrays) {
  if (const Schedule& last = planned_.back()->schedule();
      arrays.aliased && last.split && !last.guards_inputs) {
    const Setting setting = planned_setting(call_, layouts_, *resources_);
    planned_.push_back(std::make_unique<Executor>(
        *resources_, *team_, plan_job(call_.job, setting, resources_->model(), resources_->options())));
  }
  const auto suits_cufft = [](const View& array) {
    return array.place == Place::device &&
           reinterpret_cast<std::uintptr_t>(array.data) % size_of(complex_of(array.type)) == 0;
  };
  bool direct = std::ranges::all_of(arrays.outputs, suits_cufft);
  for (std::size_t i = 0; i < arrays.inputs.size(); ++i)
    direct &= call_.inputs[i].address || suits_cufft(arrays.inputs[i]);
  if (direct == on_card_ || team_->size() > 1 || has_constants(call_.job)) return planned_;
  if (!alternative_) {
    // Where the planned way would do, this one must manage with the memory that the context holds already.
    Options options = resources_->options();
    if (!on_card_) options.device_memory = resources_->memory().device_bytes;
    Executors made;
    try {
      for (Schedule& schedule : schedules_for(call_.job, for_card(layouts_.setting(), call_, direct),
                                              resources_->model(), options)) {
        if (!on_card_ && schedule.arena_bytes > planned_.back()->schedule().arena_bytes)
          throw OutOfMemory("no room");
        made.push_back(std::make_unique<Executor>(*resources_, *team_, std::move(schedule)));
      }
    } catch (const Error&) {
      if (on_card_) throw;
      made.clear();
    }
    alternative_ = std::move(made);
  }
  if (alternative_->empty()) return planned_;
  const Schedule& last = alternative_->back()->schedule();
  if (!arrays.aliased || !last.split || last.guards_inputs) return *alternative_;
  if (on_card_)
    throw InvalidArgument(
        "arrays that are not aligned to whole complex values need in_place to be one array");
  return planned_;
}

Report ArrayPlan::execute(std::span<const Input> inputs, std::span<const Output> outputs,
                          const Monitor& monitor, std::span<double> sums) {
  team_->require_running();
  std::optional<Resources::Lock> lock;
  Stores stores;
  Execution execution;
  const Executors* executors = nullptr;
  View first_input;
  const bool aliased = team_->together_any([&] {
    ArrayLayouts::Bound arrays = layouts_.bind(call_, inputs, outputs);
    lock.emplace(*resources_);
    resources_->engine().wait_for_device();
    for (std::size_t i = 0; i < arrays.inputs.size(); ++i) locate(arrays.inputs[i], call_.inputs[i]);
    for (std::size_t i = 0; i < arrays.outputs.size(); ++i) locate(arrays.outputs[i], call_.outputs[i]);
    executors = &executors_for(arrays);
    for (const auto& executor : *executors) executor->reserve();
    execution = open(arrays, stores);
    if (call_.job.refuses_signed_input) first_input = arrays.inputs[0];
    return arrays.aliased;
  });
  if (call_.job.refuses_signed_input) check_signs(first_input, resources_->engine(), *team_);
  execution.sums = sums;
  execution.monitor = monitor;
  Report report = (aliased ? executors->back() : executors->front())->run(execution);
  report.memory = report_.memory;
  return report;
}

void ArrayPlan::enqueue(std::span<const Input> inputs, std::span<const Output> outputs, void* stream) {
  if (!on_card_) throw InvalidArgument("only a plan that was made on_device can enqueue; use execute");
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
  const Executors& executors = executors_for(arrays);
  Executor& executor = arrays.aliased ? *executors.back() : *executors.front();
  executor.reserve();

  const auto end_queue = [](Engine* engine) { engine->end_queue(); };
  const std::unique_ptr<Engine, decltype(end_queue)> engine(&resources_->engine(), end_queue);
  if (engine->begin_queue(stream, executor.schedule().device_bytes + executor.schedule().arena_bytes > 0)) {
    for (const Buffer& arena : resources_->hold_arenas()) captured_arenas_.insert(arena);
  }
  if (executor.is_one_tile()) return executor.run_one_tile(arrays.inputs, arrays.outputs);
  Stores stores;
  executor.run(open(arrays, stores));
}

PowerSpectrum ArrayPlan::execute_spectrum(const std::vector<Input>& inputs, const Monitor& monitor) {
  std::vector<double> sums(call_.job.sums());
  execute(inputs, {}, monitor, sums);
  return power_spectrum(call_.job, sums);
}

Peak ArrayPlan::execute_correlation(const std::vector<Input>& inputs, Output output, const Monitor& monitor) {
  std::vector<double> sums(call_.job.sums());
  execute(inputs, {&output, 1}, monitor, sums);
  return peak_of(call_.job, sums);
}

}  // namespace bigfft::detail
