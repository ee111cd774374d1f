#include "schedule/device_schedule.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "support/text.hpp"

namespace bigfft::detail {
namespace {

/// A tile of the last pass is read whole before it is written, so the memory that it will fill can hold
/// its own source in any layout. A real output has room for all but a row or a column that way.
void lodge_in_output(Intermediate& store, const Pass& last, const Shape& strides) {
  const Shape output = last.steps.output_shape(last.shape);
  const int rank = static_cast<int>(output.size());
  int axis = rank;
  Index room = size_of(last.steps.output_type());
  while (axis > 0 && (output[axis - 1] == 1 ? store.shape[axis - 1] == 1 || last.steps.transforms(axis - 1)
                                            : last.steps.transforms(axis - 1) && strides[axis - 1] == room)) {
    room *= output[--axis];
  }
  while (axis < rank && store.shape[axis] == 1 && output[axis] == 1) ++axis;
  if (axis == rank || !std::equal(output.begin(), output.begin() + axis, store.shape.begin())) return;
  store.lodged_strides = dense_strides(store.shape, size_of(last.steps.input_type));
  std::copy_n(strides.begin(), axis, store.lodged_strides.begin());
  store.lodged_axis = axis;
  store.lodged = std::min(store.shape[axis], room / store.lodged_strides[axis]);
}

void lodge(Intermediate& store, const Steps& steps, const Shape& shape, const Pass& last,
           const Lodging& lodging) {
  if (lodging.input_is_spare && is_complex(steps.input_type) && store.shape == shape) {
    store.host = Role::input;
    store.lodged = store.shape[0];
  } else if (!steps.has_output()) {
    return;
  } else if (is_complex(steps.output_type()) &&
             contains(box_of(steps.output_shape(shape)), box_of(store.shape))) {
    store.lodged = store.shape[0];
  } else if (!lodging.output_strides.empty()) {
    lodge_in_output(store, last, lodging.output_strides);
  }
}

/// Keeps the last tiles of the first pass, so that it ends with no download for the next pass to wait on.
void keep_resident(Intermediate& store, const Pass& first, Index spare_bytes) {
  const auto& axes = first.shape;
  int axis = 0;
  while (axis + 1 < std::ssize(axes) && (first.steps.transforms(axis) || axes[axis] == 1)) ++axis;
  const Index slice = product(store.shape) / store.shape[axis] * size_of(complex_of(first.steps.input_type));
  store.resident_axis = axis;
  store.resident = std::min(store.shape[axis], spare_bytes / aligned(1) * aligned(1) / slice);
}

}  // namespace

Intermediate::Parts Intermediate::parts(const Shape& origin) const {
  const Box all = box_at(origin, shape);
  const Index cut = all.end[resident_axis] - resident;
  const Box rest = with_range(all, resident_axis, origin[resident_axis], cut);
  const Index edge = std::min(origin[lodged_axis] + lodged, rest.end[lodged_axis]);
  return {with_range(all, resident_axis, cut, all.end[resident_axis]),
          with_range(rest, lodged_axis, origin[lodged_axis], edge),
          with_range(rest, lodged_axis, edge, rest.end[lodged_axis])};
}

std::vector<PassReport> DeviceSchedule::report() const {
  std::string place = "host";
  if (intermediate.resident > 0) {
    const Index percent = 100 * intermediate.resident / intermediate.shape[intermediate.resident_axis];
    place = percent == 100 ? "device" : fmt::format("host ({}% on the device)", percent);
  }
  std::vector<PassReport> reports;
  reports.reserve(passes.size());
  for (const Pass& pass : passes) reports.push_back(report_of(pass, place));
  return reports;
}

Index engine_host_bytes(const Options& options, Index device_bytes) {
  if (options.backend == Backend::cpu) return device_bytes;
  constexpr Index page = 4 * KiB;
  return std::max(page,
                  std::min(std::min(options.threads, 16) * 8 * MiB, options.host_memory / 8) / page * page);
}

Index smallest_device_budget(const Steps& steps, const Shape& shape, const EngineModel& engine) {
  Index smallest = 0;
  const std::vector<Pass> finest = groupings(steps, shape).back();
  for (const Pass& pass : finest) {
    Shape line(shape.size(), 1);
    for (const int axis : pass.steps.axes()) line[axis] = pass.shape[axis];
    smallest = std::max(smallest, engine.footprint(pass.steps, line).bytes(1));
  }
  return round_up(smallest, KiB);
}

Index device_budget_within(const Options& options, const Steps& steps, const Shape& shape,
                           const EngineModel& engine) {
  if (engine.backend != Backend::cpu) return options.device_memory;
  return std::min(options.device_memory,
                  std::max(options.host_memory / 4, smallest_device_budget(steps, shape, engine)));
}

DeviceSchedule plan_device(const Steps& steps, const Shape& shape, const EngineModel& engine, Index budget,
                           const Lodging& lodging) {
  const Level level{budget, engine.tuning,
                    [&](const Pass& pass) { return engine.footprint(pass.steps, pass.tile); }};
  DeviceSchedule schedule{steps};
  if (engine.pencils_first && is_complex(steps.input_type) && !steps.has_middle())
    std::ranges::reverse(schedule.steps.forward);
  schedule.passes = plan_passes(schedule.steps, shape, level);
  if (schedule.passes.empty()) {
    const Index smallest = smallest_device_budget(steps, shape, engine);
    throw BudgetTooSmall(fmt::format("a device budget of {} is too small: one line and its workspace need {}",
                                     bytes_text(budget), size_option_text(smallest)),
                         Budget::device, smallest);
  }
  for (const Pass& pass : schedule.passes) {
    schedule.device_bytes = std::max(schedule.device_bytes, pass.bytes());
    schedule.workspace_bytes = std::max(schedule.workspace_bytes, pass.footprint.workspace(pass.lanes));
  }
  Intermediate& store = schedule.intermediate;
  store.shape = bounding_shape(schedule.passes, Role::intermediate);
  if (store.shape.empty()) return schedule;

  lodge(store, steps, shape, schedule.passes.back(), lodging);
  if (engine.keeps_intermediate) {
    keep_resident(store, *std::ranges::find(schedule.passes, Role::input, &Pass::source),
                  budget - schedule.device_bytes);
  }
  const Intermediate::Parts parts = store.parts(Shape(shape.size(), 0));
  schedule.kernel_spectrum = bounding_shape(schedule.passes, Role::kernel_spectrum);
  schedule.resident_bytes = store_bytes(parts.resident.shape(), steps.input_type);
  schedule.side_bytes = store_bytes(parts.side.shape(), steps.input_type) +
                        store_bytes(schedule.kernel_spectrum, steps.input_type);
  schedule.device_bytes += schedule.resident_bytes;
  return schedule;
}

void refuse_host_budget(Index budget, const std::function<bool(Index)>& works) {
  Index fails = budget / KiB;
  Index enough = 2 * fails + 1;
  while (enough < unlimited / KiB / 2 && !works(enough * KiB)) enough = 2 * (fails = enough);
  while (enough - fails > 1) {
    const Index middle = (fails + enough) / 2;
    (works(middle * KiB) ? enough : fails) = middle;
  }
  throw BudgetTooSmall(fmt::format("a host budget of {} is too small: this job needs {}", bytes_text(budget),
                                   size_option_text(enough * KiB)),
                       Budget::host, enough * KiB);
}

}  // namespace bigfft::detail
