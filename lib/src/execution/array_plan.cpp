#include "execution/array_plan.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "execution/arrays.hpp"
#include "recipes/recipes.hpp"
#include "schedule/planner.hpp"
#include "stores/memory_store.hpp"

namespace bigfft::detail {
namespace {

/// If it costs a pass to allow for outputs that are inputs, a schedule without that pass comes first.
std::vector<Schedule> schedules_for(const Job& job, Setting setting, const EngineModel& engine,
                                    const Options& options) {
  std::vector<Schedule> schedules{plan_job(job, setting, engine, options)};
  if (!schedules[0].guards_inputs) return schedules;
  for (Endpoint& input : setting.inputs) input.alias_group.reset();
  // The two share the arenas, so on the CPU the second one's tiles must fit beside the first one's homes.
  Options beside = options;
  if (!engine.has_card)
    beside.device_memory = std::min(
        options.device_memory, options.host_memory - schedules[0].arena_bytes - schedules[0].reserved_bytes);
  schedules.insert(schedules.begin(), plan_job(job, setting, engine, beside));
  return schedules;
}

Memory largest_of(Memory a, const Memory& b, Backend backend) {
  const Index tiles = backend == Backend::cpu ? 1 : 0;
  const Index rest = std::max(a.host_bytes - tiles * a.device_bytes, b.host_bytes - tiles * b.device_bytes);
  a.device_bytes = std::max(a.device_bytes, b.device_bytes);
  a.workspace_bytes = std::max(a.workspace_bytes, b.workspace_bytes);
  a.host_bytes = rest + tiles * a.device_bytes;
  a.overhead_bytes = b.overhead_bytes;
  return a;
}

Box own_box(const std::vector<std::vector<Box>>& boxes, const Team& team) {
  return boxes.empty() ? Box() : boxes[0][team.rank()];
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
      takes_device_arrays_(false),
      input_box_(own_box(distribution.inputs, *team_)),
      output_box_(own_box(distribution.outputs, *team_)),
      layouts_(call_, std::move(distribution), *team_) {
  plan();
}

Report ArrayPlan::estimate(Call call, const Options& options) {
  const ArrayLayouts layouts(call);
  const Resources resources(options, true);
  const std::vector<Schedule> schedules =
      schedules_for(call.job, layouts.setting(), resources.model(), resources.options());
  Report report = planned_report(schedules.front(), resources);
  report.memory =
      largest_of(report.memory, planned_report(schedules.back(), resources).memory, report.backend);
  report.memory.overhead_bytes = 0;
  return report;
}

void ArrayPlan::plan() {
  Options options = resources_->options();
  options.device_memory = team_->least(options.device_memory);
  options.host_memory = team_->least(options.host_memory);
  const Index exchange_bytes = team_->exchange_bytes(options.host_memory);
  team_->require_same(std::to_string(exchange_bytes), "they need the same BIGFFT_MPI_MESSAGE_BYTES");
  Setting setting = layouts_.setting();
  setting.reserved = [&](Index host_budget) { return team_->exchange_bytes(host_budget); };

  std::optional<Resources::Lock> lock;
  std::string agreed;
  Stores stores;
  Execution constants;
  team_->together([&] {
    lock.emplace(*resources_);
    for (std::size_t i = 0; i < call_.inputs.size(); ++i) {
      const Argument& argument = call_.inputs[i];
      constants.inputs.push_back(argument.address ? open(layouts_.bind_given(call_, i), {}, argument, stores)
                                                  : Ends());
    }
    for (Schedule& schedule : schedules_for(call_.job, setting, resources_->model(), options)) {
      if (team_->size() > 1) agreed += schedule.text();
      executors_.push_back(
          std::make_unique<Executor>(*resources_, *team_, std::move(schedule), exchange_bytes));
    }
  });
  team_->require_same(agreed, "their contexts need the same back end and threads");
  for (const auto& executor : executors_) executor->run_constants(constants);
  report_ = executors_.front()->report();
  report_.memory = largest_of(report_.memory, executors_.back()->report().memory, report_.backend);
  take_largest(report_.memory, *team_);
}

Ends ArrayPlan::open(View array, const Endpoint& endpoint, const Argument& argument, Stores& stores) const {
  if (array.box.size() > 0)
    array.place = resources_->engine().locate(extent_of(array).first, extent_of(array).last);
  if (array.place == Place::device && argument.address)
    throw InvalidArgument(fmt::format("the {} is not in host memory", argument.name));
  if (array.place == Place::device && !takes_device_arrays_)
    throw InvalidArgument(fmt::format("the {} of an MPI plan must be in host memory", argument.name));
  if (argument.address && array.box.size() > 0) check_kernel(array);
  stores.push_back(endpoint.boxes.empty() ? std::make_unique<MemoryStore>(Pieces{array})
                                          : team_->distribute(endpoint.boxes, array));
  return {stores.back().get(), stores.back().get()};
}

Report ArrayPlan::execute(std::span<const Input> inputs, std::span<const Output> outputs,
                          const Monitor& monitor, std::span<double> sums) {
  team_->require_running();
  std::optional<Resources::Lock> lock;
  Stores stores;
  Execution execution{.sums = sums, .monitor = monitor};
  bool aliased = false;
  team_->together([&] {
    const ArrayLayouts::Bound bound = layouts_.bind(call_, inputs, outputs);
    aliased = bound.aliased;
    lock.emplace(*resources_);
    for (const auto& executor : executors_) executor->reserve();
    const Setting& setting = layouts_.setting();
    for (std::size_t i = 0; i < bound.inputs.size(); ++i)
      execution.inputs.push_back(open(bound.inputs[i], setting.inputs[i], call_.inputs[i], stores));
    for (std::size_t i = 0; i < bound.outputs.size(); ++i)
      execution.outputs.push_back(open(bound.outputs[i], setting.outputs[i], call_.outputs[i], stores));
  });
  const bool guarded = executors_.size() > 1 && team_->least(aliased ? 0 : 1) == 0;
  Report report = (guarded ? executors_.back() : executors_.front())->run(execution);
  report.memory = report_.memory;
  return report;
}

PowerSpectrum ArrayPlan::execute_spectrum(Input input, const Monitor& monitor) {
  std::vector<double> sums(call_.job.sums());
  execute({&input, 1}, {}, monitor, sums);
  return power_spectrum(call_.job, sums);
}

}  // namespace bigfft::detail
