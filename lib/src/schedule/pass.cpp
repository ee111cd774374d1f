#include "schedule/pass.hpp"

#include <algorithm>

namespace bigfft::detail {
namespace {

std::vector<Reach> needed(const Job& job, const Step& step, int input, std::vector<Reach> reach) {
  const Shape& shape = job.arrays[input].shape;
  for (int axis = 0; axis < job.rank(); ++axis) {
    if (has(step.whole_axes(), axis) || shape[axis] != job.arrays[step.outputs[0]].shape[axis])
      reach[axis] = Reach::all(shape[axis]);
  }
  if (const auto* blocks = step.as<Transform>();
      blocks != nullptr && blocks->hop != 0 && blocks->direction == Direction::forward) {
    const AxisMap& map = blocks->before;
    reach[blocks->axis] = {blocks->hop, map.offset, map.offset + map.to - blocks->hop,
                           map.boundary == Boundary::wrap && map.to > blocks->hop};
  }
  return reach;
}

}  // namespace

Box Deal::for_engines(Box share) const {
  share.end[axis] = std::min(share.end[axis], share.begin[axis] + cut);
  return share;
}

Box Deal::for_host(Box share) const {
  share.begin[axis] = std::min(share.end[axis], share.begin[axis] + cut);
  return share;
}

Pass::Pass(Job steps, const std::vector<int>& outer) : job(std::move(steps)), domain(job.rank(), 1) {
  for (const int array : job.inputs) ports.push_back({array, outer[array], false});
  for (const int array : job.outputs) ports.push_back({array, outer[array], true});
  for (const Step& step : job.steps) whole |= step.whole_axes();
  for (const Array& array : job.arrays) domain = bounding(std::move(domain), array.shape);
  for (const int axis : listed(whole)) domain[axis] = 1;

  Shape hops(domain.size(), 1);
  for (const Transform& step : job.transforms()) {
    if (step.hop == 0) continue;
    consistent &= !has(blocked, step.axis) || hops[step.axis] == step.hop;
    blocked |= only(step.axis);
    hops[step.axis] = step.hop;
    domain[step.axis] =
        ceil_div(step.direction == Direction::forward ? step.before.from : step.after.to, step.hop);
  }
  whole &= ~blocked;

  // A tile is a box of the results. Each step, from the last, says what it needs for its own.
  const auto of_result = [&](int array) {
    const Shape& shape = job.arrays[array].shape;
    std::vector<Reach> own(shape.size());
    for (int axis = 0; axis < job.rank(); ++axis) {
      const bool follows = !has(whole, axis) && ceil_div(shape[axis], hops[axis]) == domain[axis];
      own[axis] = follows ? Reach{hops[axis]} : Reach::all(shape[axis]);
    }
    return own;
  };
  reach.resize(job.arrays.size());
  const auto need = [&](int array, std::vector<Reach> part) {
    consistent &= reach[array].empty() || reach[array] == part;
    reach[array] = std::move(part);
  };
  for (const int output : job.outputs) need(output, of_result(output));
  for (auto step = job.steps.rbegin(); step != job.steps.rend(); ++step) {
    for (const int output : step->outputs) {
      if (reach[output].empty()) need(output, of_result(output));
    }
    for (const int input : step->inputs)
      need(input,
           step->outputs.empty() ? of_result(input) : needed(job, *step, input, reach[step->outputs[0]]));
  }
}

bool Pass::is_buffered() const {
  return std::ranges::any_of(ports, [](const Port& port) { return port.buffer.has_value(); });
}

bool Pass::is_constant() const {
  return std::ranges::all_of(job.arrays, &Array::constant) && !job.outputs.empty();
}

bool Pass::is_common(const Port& port) const {
  return !port.written && product(domain) > 1 && std::ranges::none_of(reach[port.array], &Reach::pitch);
}

Box Pass::box_in(int array, const Box& part) const {
  Box box = part;
  for (std::size_t axis = 0; axis < domain.size(); ++axis) {
    const auto [pitch, low, high, wraps] = reach[array][axis];
    box.begin[axis] = part.begin[axis] * pitch + low;
    box.end[axis] = part.end[axis] * pitch + high;
    if (wraps) continue;
    box.begin[axis] = std::max<Index>(box.begin[axis], 0);
    box.end[axis] = std::min(box.end[axis], job.arrays[array].shape[axis]);
  }
  return box;
}

Shape Pass::shape_in(int array, const Shape& part) const {
  Shape shape = part;
  for (std::size_t axis = 0; axis < domain.size(); ++axis) {
    const auto [pitch, low, high, wraps] = reach[array][axis];
    shape[axis] =
        std::min(part[axis] * pitch + high - low, wraps ? unlimited : job.arrays[array].shape[axis]);
  }
  return shape;
}

Transform Pass::transform_in(const Step& step, const Box& part) const {
  Transform local = *step.as<Transform>();
  if (local.hop == 0) return local;
  const int axis = local.axis;
  if (local.direction == Direction::inverse) {
    local.after.to = box_in(step.outputs[0], part).extent(axis);
    return local;
  }
  // The box ends short of the block only where the array does, so the boundary applies to it just the same.
  const Box read = box_in(step.inputs[0], part);
  local.before.from = read.extent(axis);
  local.before.offset += part.begin[axis] * local.hop - read.begin[axis];
  return local;
}

Index Pass::bytes_through(const Port& port, const Shape& share) const {
  Index bytes = size_of(job.arrays[port.array].type);
  for (std::size_t axis = 0; axis < domain.size(); ++axis) {
    const auto [pitch, low, high, wraps] = reach[port.array][axis];
    // The halos at the two ends of the array make up one.
    const Index halos =
        ceil_div(share[axis], tile[axis]) - (pitch > 0 && !wraps && share[axis] == domain[axis] ? 1 : 0);
    bytes *= std::min(share[axis] * pitch, job.arrays[port.array].shape[axis]) + halos * (high - low);
  }
  return bytes;
}

Index Pass::bytes_read(const Shape& share) const {
  Index bytes = 0;
  for (const Port& port : ports) bytes += port.written ? 0 : bytes_through(port, share);
  return bytes;
}

}  // namespace bigfft::detail
