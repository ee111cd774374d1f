#include "schedule/pass.hpp"

#include <algorithm>

namespace bigfft::detail {

Pass::Pass(Job steps, const std::vector<int>& outer) : job(std::move(steps)), domain(job.rank(), 1) {
  for (const int array : job.inputs) ports.push_back({array, outer[array], false});
  for (const int array : job.outputs) ports.push_back({array, outer[array], true});
  for (const Step& step : job.steps) whole |= step.whole_axes();
  for (const Array& array : job.arrays) domain = bounding(std::move(domain), array.shape);
  for (const int axis : listed(whole)) domain[axis] = 1;

  // A tile is a box of the results. Each step, from the last, says what it needs for its own.
  for (const Array& array : job.arrays) {
    std::vector<Reach>& own = reach.emplace_back(domain.size());
    for (int axis = 0; axis < job.rank(); ++axis) {
      if (has(whole, axis) || array.shape[axis] != domain[axis]) own[axis] = Reach::all(array.shape[axis]);
    }
  }
  for (auto step = job.steps.rbegin(); step != job.steps.rend(); ++step) {
    if (step->outputs.empty()) continue;
    for (const int input : step->inputs) {
      for (int axis = 0; axis < job.rank(); ++axis) {
        const Index length = job.arrays[input].shape[axis];
        const bool follows =
            !has(step->whole_axes(), axis) && length == job.arrays[step->outputs[0]].shape[axis];
        reach[input][axis] = follows ? reach[step->outputs[0]][axis] : Reach::all(length);
      }
    }
  }
}

bool Pass::is_constant() const {
  return std::ranges::all_of(job.arrays, &Array::constant) && !job.outputs.empty();
}

Box Pass::box_in(int array, const Box& part) const {
  Box box = part;
  for (std::size_t axis = 0; axis < domain.size(); ++axis) {
    const auto [pitch, low, high] = reach[array][axis];
    box.begin[axis] = part.begin[axis] * pitch + low;
    box.end[axis] = part.end[axis] * pitch + high;
  }
  return box;
}

Shape Pass::shape_in(int array, const Shape& part) const {
  Shape shape = part;
  for (std::size_t axis = 0; axis < domain.size(); ++axis) {
    const auto [pitch, low, high] = reach[array][axis];
    shape[axis] = part[axis] * pitch + high - low;
  }
  return shape;
}

Index Pass::bytes_through(const Port& port, const Shape& share) const {
  Index bytes = size_of(job.arrays[port.array].type);
  for (std::size_t axis = 0; axis < domain.size(); ++axis) {
    const auto [pitch, low, high] = reach[port.array][axis];
    bytes *= share[axis] * pitch + ceil_div(share[axis], tile[axis]) * (high - low);
  }
  return bytes;
}

Index Pass::bytes_read(const Shape& share) const {
  Index bytes = 0;
  for (const Port& port : ports) bytes += port.written ? 0 : bytes_through(port, share);
  return bytes;
}

}  // namespace bigfft::detail
