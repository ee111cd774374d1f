#include "mpi/distributed_job.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cstring>

#include "execution/arrays.hpp"
#include "geometry/copy.hpp"
#include "schedule/recipes.hpp"
#include "stores/memory_store.hpp"
#include "support/text.hpp"

namespace bigfft::detail {
namespace {

std::string box_text(const Box& box) {
  return fmt::format("[{}] to [{}]", fmt::join(box.begin, ", "), fmt::join(box.end, ", "));
}

/// Everything about a task that must be the same on all ranks.
std::string signature(const ArrayTask& task) {
  const Steps& steps = task.steps;
  std::string text = fmt::format("{} {} {} {} {} {} {}", shape_text(task.input.box.end),
                                 name_of(task.input.type), name_of(steps.input_type), steps.describe(),
                                 steps.scale, steps.sums(), shape_text(task.kernel.box.end));
  for (const auto* list : {&steps.forward, &steps.inverse}) {
    for (const AxisStep& step : *list)
      text += fmt::format(" {} {}", step.length, static_cast<int>(step.before.boundary));
  }
  for (const FrequencyAxis& axis : steps.frequencies) text += fmt::format(" {}", axis.step);
  if (const auto* binning = std::get_if<Binning>(&steps.middle)) text += fmt::format(" {}", binning->width);
  if (const auto* gain = std::get_if<Gain>(&steps.middle)) {
    text += fmt::format(" {} {} {} {}", gain->exponent, gain->above, gain->up_to, gain->numerator);
  }
  if (steps.has_kernel()) {
    text += std::to_string(std::hash<std::string_view>()(
        {reinterpret_cast<const char*>(task.kernel.data), static_cast<std::size_t>(task.kernel.bytes())}));
  }
  return text;
}

void check_within(const Box& box, const Shape& shape, const char* name) {
  bool valid = box.begin.size() == shape.size() && box.end.size() == shape.size();
  for (std::size_t axis = 0; valid && axis < shape.size(); ++axis) {
    valid = 0 <= box.begin[axis] && box.begin[axis] <= box.end[axis] && box.end[axis] <= shape[axis];
  }
  if (!valid)
    throw InvalidArgument(
        fmt::format("the {} box {} is not within {}", name, box_text(box), shape_text(shape)));
}

/// Every rank's box. Throws on all ranks unless they tile the array.
std::vector<Box> gather_tiling(Team& team, const Box& own, const Shape& shape, const char* name) {
  team.together([&] { check_within(own, shape, name); });
  const std::size_t bytes = shape.size() * sizeof(Index);
  const auto as_text = [&](const Shape& values) {
    return std::string(reinterpret_cast<const char*>(values.data()), bytes);
  };
  std::vector<Box> boxes;
  for (const std::string& text : team.gather(as_text(own.begin) + as_text(own.end))) {
    Box& box = boxes.emplace_back(own);
    std::memcpy(box.begin.data(), text.data(), bytes);
    std::memcpy(box.end.data(), text.data() + bytes, bytes);
  }
  team.together([&] {
    for (int rank = team.rank() + 1; rank < team.size(); ++rank) {
      if (const Box common = intersect(own, boxes[rank]); common.size() > 0) {
        throw InvalidArgument(fmt::format("the {} boxes of ranks {} and {} overlap in {}", name, team.rank(),
                                          rank, box_text(common)));
      }
    }
  });
  Index missing = product(shape);
  for (const Box& box : boxes) missing -= box.size();
  if (missing > 0) {
    throw InvalidArgument(fmt::format("the {} boxes leave a gap: no rank holds {} elements of {}", name,
                                      missing, shape_text(shape)));
  }
  return boxes;
}

View local_layout(const Box& box, Type type, Shape strides, std::optional<int> padded_axis,
                  const char* name) {
  if (box.size() == 0) return dense_view(nullptr, type, box);
  if (strides.empty() && padded_axis && !is_complex(type))
    strides = padded_strides(box.shape(), *padded_axis);
  View layout = array_layout(box.shape(), type, strides, name);
  layout.box = box;
  return layout;
}

}  // namespace

DistributedJob::DistributedJob(std::shared_ptr<Workshop> workshop, MPI_Comm communicator,
                               const std::function<ArrayTask()>& describe, const mpi::Layout& layout,
                               const LocalStrides& strides)
    : workshop_(std::move(workshop)), team_(communicator) {
  team_.together([&] {
    task_.emplace(describe());
    task_->checked_kernel();
  });
  team_.require_same(signature(*task_), "they must all plan the same shape, type, axes and operation");
  gather_boxes(layout);
  team_.together([&] { lay_out(strides); });
  plan();
}

void DistributedJob::gather_boxes(const mpi::Layout& layout) {
  const Steps& steps = task_->steps;
  const auto gather = [&](const std::optional<Box>& given, const Box& all, bool is_spectrum,
                          const char* name) {
    const int axis = layout.transposed && is_spectrum && all.end.size() > 1 ? 1 : 0;
    return gather_tiling(team_, given.value_or(slab_of(all, axis, team_.rank(), team_.size())), all.end,
                         name);
  };
  input_boxes_ = gather(layout.input, task_->input.box, steps.forward.empty(), "input");
  if (steps.has_output())
    output_boxes_ = gather(layout.output, task_->output.box, steps.inverse.empty(), "output");
}

void DistributedJob::lay_out(const LocalStrides& strides) {
  Problem& problem = task_->problem;
  problem.in_place = strides.in_place;
  std::optional<int> padded_axis;
  if (problem.in_place) padded_axis = checked_axes(problem.axes, problem.shape).back();
  input_ = local_layout(input_box(), task_->input.type, strides.input, padded_axis, "input");
  if (!task_->steps.has_output()) return;
  output_ = local_layout(output_box(), task_->output.type, strides.output, padded_axis, "output");
  if (output_box().size() > 0) check_distinct_elements(output_);
}

void DistributedJob::plan() {
  // Tiles of one pass would overwrite unread values, unless each goes back to where it came from.
  const bool moves = task_->steps.has_output() && !same_layout(input_, output_);
  Options options = workshop_->options();
  options.device_memory = team_.least(options.device_memory);
  options.host_memory = team_.least(options.host_memory);
  team_.require_same(std::to_string(team_.exchange_bytes(options.host_memory)),
                     "they need the same BIGFFT_MPI_MESSAGE_BYTES");
  const HostProblem problem{.steps = task_->steps,
                            .shape = task_->input.box.end,
                            .ranks = team_.size(),
                            .on_files = false,
                            .input_boxes = input_boxes_,
                            .output_boxes = output_boxes_,
                            .input_copy_bytes = -team_.least(moves ? -input_.bytes() : 0),
                            .reserved = [&](Index host_budget) { return team_.exchange_bytes(host_budget); }};
  team_.together([&] {
    const Workshop::Turn turn(*workshop_);
    runner_.emplace(*workshop_, team_, plan_host(problem, workshop_->model(), options),
                    team_.exchange_bytes(options.host_memory));
    report_ = planned_report(runner_->schedule(), *workshop_);
  });
  team_.require_same(runner_->schedule().fingerprint(), "their contexts need the same back end and threads");
  take_largest(report_.memory, team_);
}

View DistributedJob::local_array(const View& layout, const void* address, std::optional<Type> type,
                                 bool written, const char* name) const {
  View array = bind_array(layout, address, task_->declared_type(type, layout), name);
  if (array.box.size() == 0) return array;
  array.place = workshop_->engine().locate(extent_of(array).first, extent_of(array).last);
  if (array.place == Place::device)
    throw InvalidArgument(fmt::format("the {} of an MPI plan must be in host memory", name));
  check_access(array, written, name);
  return array;
}

View DistributedJob::safe_from(const View& target, const View& source) const {
  if (!overlap(source, target)) return source;
  if (source.data != target.data)
    throw InvalidArgument("the input and the output overlap; pass separate arrays, or the same one");
  if (!runner_->schedule().copies_input() || same_layout(source, target)) return source;
  View kept = dense_view(workshop_->host_arena(), source.type, source.box);
  copy(source, kept);
  return kept;
}

Report DistributedJob::run(Input input, Output output, std::span<double> sums, const Monitor& monitor) {
  require_running_mpi();
  std::optional<Workshop::Turn> turn;
  std::unique_ptr<Store> from;
  std::unique_ptr<Store> to;
  std::optional<MemoryStore> kernel;
  team_.together([&] {
    turn.emplace(*workshop_);
    const HostSchedule& schedule = runner_->schedule();
    workshop_->reserve(schedule.device_bytes, 0, runner_->arena_bytes());
    View source = local_array(input_, input.address, input.type, false, "input");
    std::optional<View> target;
    if (task_->steps.has_output()) {
      target = local_array(output_, output.address, output.type, true, "output");
      source = safe_from(*target, source);
    }
    from = team_.distribute(input_boxes_, source);
    if (target) to = team_.distribute(output_boxes_, *target);
    for (const View& values : task_->checked_kernel()) kernel.emplace(values);
  });
  return runner_->run({from.get(), kernel ? &*kernel : nullptr, to.get()}, sums, monitor);
}

Report DistributedJob::execute(Input input, Output output, const Monitor& monitor) {
  return run(input, output, {}, monitor);
}

PowerSpectrum DistributedJob::execute_spectrum(Input input, const Monitor& monitor) {
  std::vector<double> sums(task_->steps.sums());
  run(input, nullptr, sums, monitor);
  return power_spectrum(task_->steps, task_->input.box.end, sums);
}

}  // namespace bigfft::detail
