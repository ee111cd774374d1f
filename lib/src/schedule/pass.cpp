#include "schedule/pass.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

namespace bigfft::detail {
namespace {

/// Forward step i and inverse step i from the end share an axis, so one list of cuts serves both. Groups
/// go forward in order, the last takes the middle, and they come back in reverse.
std::vector<Pass> group(const Steps& steps, Shape shape, const std::vector<std::size_t>& cuts) {
  const auto forward_group = [&](const Steps& of, std::size_t index) {
    if (of.forward.empty()) return std::vector<AxisStep>();
    return std::vector(of.forward.begin() + cuts[index], of.forward.begin() + cuts[index + 1]);
  };
  const auto inverse_group = [&](std::size_t index) {
    if (steps.inverse.empty()) return std::vector<AxisStep>();
    return std::vector(steps.inverse.end() - cuts[index + 1], steps.inverse.end() - cuts[index]);
  };
  std::vector<Pass> passes;
  Type type = steps.input_type;
  Role from = Role::input;
  const auto append = [&](Steps part, Role to) {
    part.input_type = type;
    passes.push_back({.steps = part, .source = from, .destination = to, .shape = shape});
    type = part.output_type();
    shape = part.output_shape(shape);
    from = to;
  };

  const std::size_t last = cuts.size() - 2;
  Steps centre = steps;
  centre.forward = forward_group(steps, last);
  centre.inverse = inverse_group(last);
  Role kernel = Role::kernel;
  if (steps.has_kernel() && last > 0) {
    const Shape input_shape = std::exchange(shape, steps.kernel_box(box_of(shape)).end);
    from = Role::kernel;
    for (std::size_t index = 0; index < last; ++index) {
      append({.forward = forward_group(steps.kernel_steps(), index)}, Role::kernel_spectrum);
      Shape& global = std::get<Product>(centre.middle).kernel_shape;
      global = passes.back().steps.output_shape(global);
    }
    kernel = std::exchange(from, Role::input);
    type = steps.input_type;
    shape = input_shape;
  }
  for (std::size_t index = 0; index < last && !steps.forward.empty(); ++index) {
    append({.forward = forward_group(steps, index)}, Role::intermediate);
  }
  append(centre, Role::intermediate);
  passes.back().kernel = kernel;
  for (std::size_t index = last; index-- > 0 && !steps.inverse.empty();) {
    append({.inverse = inverse_group(index)}, Role::intermediate);
  }
  passes.back().destination = steps.has_output() ? Role::output : Role::sums;
  return passes;
}

}  // namespace

std::vector<std::vector<Pass>> groupings(const Steps& steps, const Shape& shape) {
  const std::size_t axes = std::max(steps.forward.size(), steps.inverse.size());
  std::vector<std::vector<Pass>> result{group(steps, shape, {0, axes})};
  for (std::size_t cut = axes; cut-- > 1;) result.push_back(group(steps, shape, {0, cut, axes}));
  if (axes < 3) return result;
  // Slabs have the longest runs, and they are what is left when the outermost axis has a pass to itself.
  const AxisStep& first = steps.forward.empty() ? steps.inverse.back() : steps.forward.front();
  if (first.axis == steps.axes().front()) std::swap(result[1], result[2]);
  result.push_back(group(steps, shape, {0, 1, 2, 3}));
  return result;
}

std::vector<Box> source_boxes(const std::vector<Pass>& passes, const Steps& steps, const Box& box) {
  std::vector<Box> boxes;
  Box next;
  for (const Pass& pass : passes) {
    if (pass.source == Role::input) next = box;
    if (pass.source == Role::kernel) next = steps.kernel_box(box);
    boxes.push_back(next);
    next = pass.steps.output_box(next);
  }
  return boxes;
}

Shape bounding_shape(const std::vector<Pass>& passes, Role role) {
  Shape bound;
  for (const Pass& pass : passes) {
    if (pass.destination != role) continue;
    const Shape shape = pass.steps.output_shape(pass.shape);
    bound.resize(shape.size());
    std::ranges::transform(bound, shape, bound.begin(), std::ranges::max);
  }
  return bound;
}

Index store_bytes(const Shape& shape, Type type) {
  return shape.empty() ? 0 : aligned(product(shape) * size_of(complex_of(type)));
}

PassReport report_of(const Pass& pass, const std::string& intermediate) {
  const auto name = [&](Role role) -> std::string {
    if (role == Role::intermediate) return intermediate;
    constexpr std::array names{"input", "", "output", "kernel", "kernel's spectrum", "sums"};
    return names.at(static_cast<std::size_t>(role));
  };
  const Box box = box_of(pass.shape);
  return {.axes = pass.steps.axes(),
          .description =
              fmt::format("{} -> {} -> {}", name(pass.source), pass.steps.describe(), name(pass.destination)),
          .tiles = Tiling(box, pass.tile).count(),
          .tile = pass.tile,
          .bytes = pass.bytes_read(box) + pass.bytes_written(box)};
}

}  // namespace bigfft::detail
