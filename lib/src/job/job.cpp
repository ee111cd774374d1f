#include "job/job.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

namespace bigfft::detail {

Index Transform::period() const {
  if (is_dft()) return length;
  return 2 * (kind == Kind::dct1 ? length - 1 : kind == Kind::dst1 ? length + 1 : length);
}

TrigRule Transform::trig_rule() const {
  int type = (static_cast<int>(kind) - static_cast<int>(Kind::dct1)) % 4 + 1;
  // Types 2 and 3 undo each other, and the others themselves.
  if (direction == Direction::inverse && (type == 2 || type == 3)) type = 5 - type;
  return {type, kind >= Kind::dst1, length, orthogonal, scale, before, after};
}

Transform Transform::inner_fft() const {
  const TrigRule rule = trig_rule();
  return {axis, rule.fft_length(), rule.type == 3 ? Direction::inverse : Direction::forward, rule.type != 4};
}

Index Reduce::sums() const {
  return std::visit([](const auto& each) { return each.sums(); }, kind);
}

void Reduce::merge(double* sums, const double* part) const {
  std::visit([&](const auto& each) { each.merge(sums, part); }, kind);
}

AxisSet Step::whole_axes() const {
  if (const auto* transform = as<Transform>()) return only(transform->axis);
  const auto* map = as<Map>();
  return map != nullptr ? map->whole_axes : 0;
}

int Job::add(Array array) {
  if (caller_axes.empty()) {
    caller_axes.resize(array.shape.size());
    std::iota(caller_axes.begin(), caller_axes.end(), 0);
  }
  arrays.push_back(std::move(array));
  return static_cast<int>(arrays.size()) - 1;
}

int Job::input(Array array) { return inputs.emplace_back(add(std::move(array))); }

int Job::transform(int array, const Transform& transform) {
  Array result{arrays[array].shape, transform.output_type(arrays[array].type), {}, arrays[array].constant};
  result.shape[transform.axis] = transform.after.to;
  steps.push_back({transform, {array}, {add(std::move(result))}});
  return steps.back().outputs[0];
}

int Job::transform(int array, const std::vector<Transform>& transforms) {
  for (const Transform& each : transforms) array = transform(array, each);
  return array;
}

int Job::pointwise(Pointwise pointwise, std::vector<int> from) {
  const bool constant = std::ranges::all_of(from, [&](int array) { return arrays[array].constant; });
  const int result = add({arrays[from[0]].shape, arrays[from[0]].type, {}, constant});
  steps.push_back({std::move(pointwise), std::move(from), {result}});
  return result;
}

int Job::generate(Pointwise pointwise, Array array) {
  const int result = add(std::move(array));
  steps.push_back({std::move(pointwise), {}, {result}});
  return result;
}

std::vector<int> Job::map(Map map, std::vector<int> from, int count) {
  std::vector<int> results(count);
  for (int& result : results) result = add({arrays[from[0]].shape, arrays[from[0]].type});
  steps.push_back({std::move(map), std::move(from), results});
  return results;
}

void Job::reduce(Reduce reduce, std::vector<int> from) {
  steps.push_back({std::move(reduce), std::move(from), {}});
}

int Job::carry(int start) {
  if (!arrays[start].name.empty() || last_uses()[start] >= 0) start = pointwise({Copy{}}, {start});
  arrays[start].constant = false;
  return start;
}

void Job::output(int array, std::string name) {
  if (!arrays[array].name.empty()) array = pointwise({Copy{}}, {array});
  arrays[array].name = std::move(name);
  outputs.push_back(array);
}

std::vector<Transform> Job::transforms() const {
  std::vector<Transform> list;
  for (const Step& step : steps) {
    if (const auto* transform = step.as<Transform>()) list.push_back(*transform);
  }
  return list;
}

AxisSet Job::transformed_axes() const {
  AxisSet axes = 0;
  for (const Transform& transform : transforms()) axes |= only(transform.axis);
  return axes;
}

const Reduce* Job::reduction() const {
  const auto found = std::ranges::find_if(steps, [](const Step& step) { return step.as<Reduce>(); });
  return found != steps.end() ? found->as<Reduce>() : nullptr;
}

Index Job::sums() const { return reduction() != nullptr ? reduction()->sums() : 0; }

Index Job::held_bytes() const {
  Index bytes = 0;
  for (const Array& array : arrays) bytes += array.values ? array.bytes() : 0;
  return bytes;
}

std::vector<int> Job::last_uses() const {
  std::vector<int> last(arrays.size(), -1);
  for (int step = 0; step < std::ssize(steps); ++step) {
    for (const int array : steps[step].inputs) last[array] = step;
  }
  for (const Carry& carry : carries) last[carry.next] = static_cast<int>(steps.size());
  return last;
}

std::vector<bool> Job::varying() const {
  std::vector<bool> varies(arrays.size());
  for (const Carry& carry : carries) varies[carry.current] = true;
  for (const Step& step : steps) {
    if (std::ranges::none_of(step.inputs, [&](int array) { return varies[array]; })) continue;
    for (const int output : step.outputs) varies[output] = true;
  }
  return varies;
}

Job permuted(Job job, const std::vector<int>& order) {
  const std::vector<int> new_axes = inverse_order(order);
  job.caller_axes = picked(job.caller_axes, order);
  for (Array& array : job.arrays) array.shape = picked(array.shape, order);
  for (Step& step : job.steps) {
    std::visit(
        [&](auto& action) {
          if constexpr (requires { action.axis; }) action.axis = new_axes[action.axis];
          if constexpr (requires { action.frequencies; })
            action.frequencies = picked(action.frequencies, order);
          if constexpr (requires { action.whole_axes; }) {
            const std::vector<int> whole = listed(std::exchange(action.whole_axes, 0));
            for (const int axis : whole) action.whole_axes |= only(new_axes[axis]);
          }
        },
        step.action);
  }
  return job;
}

}  // namespace bigfft::detail
