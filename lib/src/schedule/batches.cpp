#include "schedule/batches.hpp"

#include <algorithm>
#include <numeric>

#include "schedule/chooser.hpp"
#include "schedule/cost.hpp"
#include "schedule/report.hpp"

namespace bigfft::detail {
namespace {

/// The job's length along each axis that no step needs whole, and 1 along the others.
Shape batch_shape(const Job& job) {
  Shape shape(job.rank(), 1);
  for (const Array& array : job.arrays) shape = bounding(std::move(shape), array.shape);
  for (const Step& step : job.steps) {
    for (const int axis : listed(step.whole_axes())) shape[axis] = 1;
  }
  for (int array = 0; array < std::ssize(job.arrays); ++array) {
    const Array& each = job.arrays[array];
    const bool is_output = std::ranges::count(job.outputs, array) != 0;
    for (int axis = 0; axis < job.rank(); ++axis) {
      // What serves every batch has length 1. A constant must, as it is made once, and an output must not.
      const bool follows = each.shape[axis] == shape[axis] && !each.constant;
      if (!follows && (each.shape[axis] != 1 || is_output)) shape[axis] = 1;
    }
  }
  return shape;
}

std::vector<const Endpoint*> all_endpoints(const Setting& setting) {
  std::vector<const Endpoint*> list;
  for (const auto* endpoints : {&setting.inputs, &setting.outputs}) {
    for (const Endpoint& endpoint : *endpoints) list.push_back(&endpoint);
  }
  return list;
}

/// The multiples at which no chunk is cut.
Shape batch_grain(const Shape& batches, const Setting& setting) {
  Shape grain(batches.size(), 1);
  for (const Endpoint* endpoint : all_endpoints(setting)) {
    for (std::size_t axis = 0; axis < endpoint->grain.size(); ++axis)
      grain[axis] = std::min(batches[axis], std::lcm(grain[axis], endpoint->grain[axis]));
  }
  return grain;
}

/// Each rank's batches. If ranks hold the arrays, each must hold whole batches, and the same ones of every
/// array.
Partition deal_batches(const Shape& batches, const Shape& grain, const Setting& setting) {
  Partition held;
  for (const Endpoint* endpoint : all_endpoints(setting)) {
    if (endpoint->boxes.empty()) continue;
    const Partition own = endpoint->boxes.mapped([&](int axis, Range range) {
      return batches[axis] > 1 ? range : Range{0, 1};
    });
    if (own.total([](int, Range range) { return range.length(); }) != product(batches)) return {};
    if (!held.empty() && !held.covers(own)) return {};
    held = own;
  }
  if (!held.empty()) return held;
  Shape parts(batches.size(), 1);
  Index ranks = setting.ranks;
  for (std::size_t axis = 0; axis < parts.size(); ++axis)
    ranks /= parts[axis] = std::min(ranks, ceil_div(batches[axis], grain[axis]));
  return {box_of(batches), parts, grain, setting.ranks};
}

/// Makes a schedule for one part that of all parts, on all ranks.
void repeat_for_parts(Schedule& schedule, const Setting& of_part, const Partition& batches) {
  schedule.part = of_part.window;
  schedule.batches = batches;
  schedule.ranks = batches.ranks();
  schedule.resumable = of_part.scratch == Scratch::shared;
  for (Pass& pass : schedule.passes) {
    // Every rank makes its own copy of what serves all batches.
    pass.shares = batches.mapped([&](int axis, Range range) {
      return schedule.part[axis] != unlimited && pass.domain[axis] > 1 ? range : Range{0, pass.domain[axis]};
    });
  }
}

Index slow_bytes(const Movement& movement) { return movement.disk_bytes + movement.link_bytes; }

}  // namespace

bool moves_more_than_its_ends(const Schedule& schedule, const Setting& setting) {
  if (schedule.homes.empty() || (!schedule.has_card && !setting.on_files())) return false;
  Index least = 0;
  for (const auto* ends : {&schedule.inputs, &schedule.outputs}) {
    for (const int array : *ends) {
      const int links = (schedule.has_card ? 1 : 0) + (schedule.endpoint(array, setting)->is_file ? 1 : 0);
      least += links * schedule.arrays[array].bytes() / schedule.ranks;
    }
  }
  return slow_bytes(movement_of(schedule)) > least + least / 4;
}

bool gains_by_parts(const Schedule& in_parts, const Schedule& whole) {
  const Movement less = movement_of(in_parts);
  const Movement more = movement_of(whole);
  if (less.disk_bytes < more.disk_bytes / 10 * 9 || less.link_bytes < more.link_bytes / 2)
    return weighted_seconds(in_parts) < 1.25 * weighted_seconds(whole);
  return weighted_seconds(in_parts) <
         (less.link_bytes < more.link_bytes / 10 * 9 ? 1.02 : 0.8) * weighted_seconds(whole);
}

std::optional<Schedule> plan_in_parts(const Job& job, const Setting& setting, const EngineModel& engine,
                                      const Options& options, bool any) {
  const bool one_by_one = !job.separate.empty();
  const Shape shape = one_by_one ? job.separate : batch_shape(job);
  // If lines that are the same memory start at different places, one part could overwrite another's input.
  if (product(shape) == 1 || (job.feeds_sums_back() && !one_by_one) || setting.device_arrays ||
      !setting.aliases_align)
    return std::nullopt;
  // An input that serves every batch would lie on one rank alone.
  for (std::size_t i = 0; one_by_one && i < job.inputs.size(); ++i) {
    if (!setting.inputs[i].boxes.empty() && !contains(box_of(job.input_array(i).shape), box_of(shape)))
      return std::nullopt;
  }
  const Shape grain = batch_grain(shape, setting);
  const Partition batches = deal_batches(shape, grain, setting);
  if (batches.empty()) return std::nullopt;
  Shape units = batches.largest();
  std::ranges::transform(units, grain, units.begin(),
                         [](Index length, Index unit) { return ceil_div(length, unit); });

  Setting of_part = setting;
  of_part.ranks = 1;
  for (auto* endpoints : {&of_part.inputs, &of_part.outputs}) {
    for (Endpoint& endpoint : *endpoints) endpoint.boxes = {};
  }
  // Ranks must plan alike, whatever cores each has.
  EngineModel of_rank = engine;
  if (setting.ranks > 1) of_rank.host = nullptr;
  // Larger parts only spread the cost of starting each pass, so they grow while that pays.
  std::optional<Schedule> best;
  for (Index count = 1; count < 4 * product(units); count *= 4) {
    of_part.window = run_shape(units, count);
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      Index& length = of_part.window[axis];
      length =
          shape[axis] > 1 ? ceil_div(units[axis], ceil_div(units[axis], length)) * grain[axis] : unlimited;
      if (one_by_one && shape[axis] > 1) length = 1;
    }
    const Chooser chooser(candidates_for(job, of_part, of_rank), of_part, of_rank);
    std::optional<Schedule> schedule = chooser.cheapest(chooser.allowance_for(options), any);
    if (!schedule) break;
    repeat_for_parts(*schedule, of_part, batches);
    predict_cost(*schedule, of_part, engine);
    if (best && (weighted_seconds(*schedule) > 0.95 * weighted_seconds(*best) ||
                 movement_of(*schedule).disk_bytes > movement_of(*best).disk_bytes / 10 * 11)) {
      break;
    }
    best = std::move(schedule);
    if (any || one_by_one) break;
  }
  return best;
}

}  // namespace bigfft::detail
