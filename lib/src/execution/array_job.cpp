#include "execution/array_job.hpp"

#include <algorithm>

#include "execution/arrays.hpp"
#include "schedule/recipes.hpp"
#include "support/stopwatch.hpp"

namespace bigfft::detail {
namespace {

void simplify(ArrayTask& task) {
  task.input.box.end = task.steps.crop_input(task.input.box.end);
  task.follow_memory_order();
}

DeviceSchedule schedule_for(const ArrayTask& task, const Workshop& workshop) {
  const Shape& shape = task.input.box.end;
  const Lodging lodging{task.may_destroy_input(), task.output.strides};
  DeviceSchedule schedule;
  const auto fits = [&](Index host_memory) {
    Options options = workshop.options();
    options.host_memory = host_memory;
    const Index budget = device_budget_within(options, task.steps, shape, workshop.model());
    schedule = plan_device(task.steps, shape, workshop.model(), budget, lodging);
    return schedule.side_bytes + engine_host_bytes(options, schedule.device_bytes) <= host_memory;
  };
  if (!fits(workshop.options().host_memory)) refuse_host_budget(workshop.options().host_memory, fits);
  return schedule;
}

Report report_for(const DeviceSchedule& schedule, const ArrayTask& task, const Workshop& workshop) {
  DeviceSchedule renumbered = schedule;
  for (Pass& pass : renumbered.passes) {
    for (auto* list : {&pass.steps.forward, &pass.steps.inverse}) {
      for (AxisStep& step : *list) step.axis = task.caller_axes[step.axis];
    }
    for (Shape* shape : {&pass.shape, &pass.tile}) {
      const Shape own = *shape;
      for (std::size_t axis = 0; axis < own.size(); ++axis) (*shape)[task.caller_axes[axis]] = own[axis];
    }
  }
  return {.backend = workshop.options().backend,
          .passes = renumbered.report(),
          .memory = workshop.memory_for(schedule.device_bytes, schedule.workspace_bytes, schedule.side_bytes),
          .workspace_is_bound = workshop.model().workspace_is_bound};
}

}  // namespace

ArrayJob::ArrayJob(std::shared_ptr<Workshop> workshop, ArrayTask task)
    : workshop_(std::move(workshop)), task_(std::move(task)) {
  const Workshop::Turn turn(*workshop_);
  task_.checked_kernel();
  simplify(task_);
  const DeviceSchedule schedule = schedule_for(task_, *workshop_);
  workshop_->reserve(schedule.device_bytes, schedule.workspace_bytes, schedule.side_bytes);
  runner_.emplace(*workshop_, schedule);
  workshop_->engine().drop_trial_plans();
  report_ = report_for(schedule, task_, *workshop_);
}

Report ArrayJob::estimate(ArrayTask task, const Options& options) {
  simplify(task);
  const Workshop workshop(options, true);
  Report report = report_for(schedule_for(task, workshop), task, workshop);
  report.memory.overhead_bytes = 0;
  return report;
}

Report ArrayJob::execute(Input input, Output output, const Monitor& monitor) const {
  const View from =
      bind_array(task_.input, input.address, task_.declared_type(input.type, task_.input), "input");
  const View to =
      bind_array(task_.output, output.address, task_.declared_type(output.type, task_.output), "output");
  const bool in_place = from.data == to.data;
  if (task_.problem.in_place && !in_place) {
    throw InvalidArgument("the plan was made in place, so its input and output must be the same array");
  }
  if (overlap(from, to) && !task_.problem.in_place && !(in_place && same_layout(from, to))) {
    throw InvalidArgument(
        "the address ranges of the input and the output overlap; pass separate arrays, or plan in place");
  }
  if (task_.steps.has_kernel() && overlap(task_.kernel, to))
    throw InvalidArgument("the kernel and the output overlap");
  return run(from, {to}, {}, monitor);
}

PowerSpectrum ArrayJob::execute_spectrum(Input input, const Monitor& monitor) const {
  std::vector<double> sums(task_.steps.sums());
  run(bind_array(task_.input, input.address, input.type, "input"), {}, sums, monitor);
  return power_spectrum(task_.steps, task_.input.box.end, sums);
}

Report ArrayJob::run(View input, const Pieces& output, std::span<double> sums, const Monitor& monitor) const {
  const Workshop::Turn turn(*workshop_);
  const Stopwatch clock;
  // Only allocates if the arena was lost when a later plan failed to grow it.
  workshop_->reserve(report_.memory.device_bytes, 0, runner_->schedule().side_bytes);
  Tile tile{task_.input.box, {std::move(input)}, task_.checked_kernel(), output};
  for (Pieces* pieces : {&tile.input, &tile.output}) {
    for (View& array : *pieces)
      array.place = workshop_->engine().locate(extent_of(array).first, extent_of(array).last);
  }
  check_access(tile.input[0], task_.may_destroy_input(), "input");
  for (const View& array : tile.output) check_access(array, true, "output");
  Report report = report_;
  runner_->run({tile, workshop_->host_arena(), sums, report.passes, monitor});
  finish_times(report.passes);
  report.seconds = clock.seconds();
  return report;
}

}  // namespace bigfft::detail
