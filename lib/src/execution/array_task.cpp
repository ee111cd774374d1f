#include "execution/array_task.hpp"

#include <algorithm>
#include <numeric>

#include "execution/arrays.hpp"
#include "schedule/recipes.hpp"

namespace bigfft::detail {
namespace {

std::vector<int> in_order(std::size_t rank) {
  std::vector<int> axes(rank);
  std::iota(axes.begin(), axes.end(), 0);
  return axes;
}

template <class T>
std::vector<T> picked(const std::vector<T>& values, const std::vector<int>& order) {
  std::vector<T> result;
  for (std::size_t i = 0; i < values.size(); ++i) result.push_back(values[order[i]]);
  return result;
}

/// In place, each line of the input must start where its result does.
void check_in_place(const ArrayTask& task) {
  if (!task.problem.resize_from.empty())
    throw InvalidArgument("a transform in place cannot resize its input");
  const auto& list = task.steps.forward.empty() ? task.steps.inverse : task.steps.forward;
  const auto real = std::ranges::find(list, true, &AxisStep::real);
  const int halved = real == list.end() ? -1 : real->axis;
  for (int axis = 0; axis < std::ssize(task.problem.shape); ++axis) {
    if (task.problem.shape[axis] == 1) continue;
    const auto is_packed = [&](const View& array) { return array.strides[axis] == size_of(array.type); };
    if (axis == halved ? is_packed(task.input) && is_packed(task.output)
                       : task.input.strides[axis] == task.output.strides[axis]) {
      continue;
    }
    throw InvalidArgument(
        halved < 0
            ? "a transform in place needs the same strides for its input and output"
            : "a real transform in place needs its halved axis innermost, and real rows "
              "padded to the length of the complex ones; give the strides of both arrays, or of neither");
  }
}

/// Only an operator sees which axis is halved. The innermost is fastest, and lets the output hold the
/// spectrum.
Field halving_innermost(Field field, const Shape& strides, const char* name) {
  check_shape(field.shape);
  field.axes = checked_axes(field.axes, field.shape);
  const View layout = array_layout(field.shape, Type::float32, strides, name);
  constexpr Index worth_halving = 8;  // A shorter axis keeps most of its modes.
  const auto reach = [&](int axis) {
    return std::pair(-std::min(field.shape[axis], worth_halving), std::abs(layout.strides[axis]));
  };
  const auto innermost = std::ranges::min_element(field.axes, {}, reach) - field.axes.begin();
  std::swap(field.axes[innermost], field.axes.back());
  if (field.spacing.size() == field.axes.size()) std::swap(field.spacing[innermost], field.spacing.back());
  return field;
}

}  // namespace

ArrayTask::ArrayTask(const Problem& transform)
    : problem(transform), steps(transform_steps(transform)), caller_axes(in_order(transform.shape.size())) {
  const bool inverse = problem.direction == Direction::inverse;
  Shape shape = problem.shape;
  for (const AxisStep& step : inverse ? steps.inverse : steps.forward) shape[step.axis] = step.before.from;
  input = array_layout(shape, steps.input_type, problem.input_strides, "input");
  output = array_layout(steps.output_shape(shape), steps.output_type(), problem.output_strides, "output");
  if (problem.in_place && !is_complex(problem.type) &&
      (inverse ? problem.output_strides : problem.input_strides).empty()) {
    const int halved = (inverse ? steps.inverse.back() : steps.forward.front()).axis;
    (inverse ? output : input) =
        array_layout(problem.shape, problem.type, padded_strides(problem.shape, halved), "field");
  }
  if (problem.in_place) check_in_place(*this);
  check_distinct_elements(output);
  if (problem.in_place || may_destroy_input()) check_distinct_elements(input);
}

ArrayTask::ArrayTask(const Field& field, const Operation& operation)
    : steps(operation_steps(std::holds_alternative<Operator>(operation)
                                ? field
                                : halving_innermost(field, field.output_strides, "output"),
                            operation)) {
  set_field(field);
  output = array_layout(field.shape, steps.output_type(), field.output_strides, "output");
  check_distinct_elements(output);
  if (const auto* convolution = std::get_if<Convolution>(&operation)) {
    kernel = array_layout(std::get<Product>(steps.middle).kernel_shape, kernel_type_of(field, *convolution),
                          {}, "kernel");
    kernel.data = static_cast<std::byte*>(const_cast<void*>(convolution->kernel.address));
  }
}

ArrayTask::ArrayTask(const Field& field, const Shells& shells)
    : steps(spectrum_steps(halving_innermost(field, field.input_strides, "input"), shells)) {
  set_field(field);
}

void ArrayTask::set_field(const Field& field) {
  problem = {
      .shape = field.shape, .type = field.type, .axes = field.axes, .input_strides = field.input_strides};
  input = array_layout(field.shape, field.type, field.input_strides, "input");
  caller_axes = in_order(field.shape.size());
}

void ArrayTask::follow_memory_order() {
  // An input may repeat values along an axis, and its strides then say nothing.
  const bool repeats = std::ranges::count(input.strides, 0) != 0 && steps.has_output();
  const View& guide = repeats ? output : input;
  std::vector<int> movable;
  std::ranges::copy_if(caller_axes, std::back_inserter(movable),
                       [&](int axis) { return guide.box.extent(axis) > 1; });
  std::vector<int> sorted = movable;
  std::ranges::stable_sort(sorted, std::greater<>(), [&](int axis) { return std::abs(guide.strides[axis]); });
  if (sorted == movable) return;
  for (std::size_t i = 0; i < movable.size(); ++i) caller_axes[movable[i]] = sorted[i];
  std::vector<int> own_axes(caller_axes.size());
  for (int axis = 0; axis < std::ssize(own_axes); ++axis) own_axes[caller_axes[axis]] = axis;

  for (View* view : {&input, &output, &kernel}) {
    view->box.end = picked(view->box.end, caller_axes);
    view->strides = picked(view->strides, caller_axes);
  }
  for (auto* list : {&steps.forward, &steps.inverse}) {
    for (AxisStep& step : *list) step.axis = own_axes[step.axis];
  }
  const auto precedence = [](const AxisStep& step) { return std::pair(step.real, step.axis); };
  std::ranges::sort(steps.forward, std::greater<>(), precedence);
  std::ranges::sort(steps.inverse, std::less<>(), precedence);
  steps.frequencies = picked(steps.frequencies, caller_axes);
  if (auto* product = std::get_if<Product>(&steps.middle)) product->kernel_shape = kernel.box.end;
  if (auto* callback = std::get_if<Operator>(&steps.middle)) {
    *callback = [callback = *callback, own_axes](const SpectralTile& tile) {
      const Box box{picked(tile.box.begin, own_axes), picked(tile.box.end, own_axes)};
      callback({tile.data, tile.type, box, picked(tile.strides, own_axes), tile.stream});
    };
  }
}

bool ArrayTask::may_destroy_input() const {
  const bool to_real = steps.forward.empty() && !is_complex(steps.output_type());
  return to_real && (problem.in_place || problem.overwrite_input);
}

Pieces ArrayTask::checked_kernel() const {
  if (!steps.has_kernel()) return {};
  check_kernel(bind_array(kernel, kernel.data, {}, "kernel"));
  return {kernel};
}

std::optional<Type> ArrayTask::declared_type(std::optional<Type> pointer_type, const View& layout) const {
  const bool either =
      problem.in_place && pointer_type && complex_of(*pointer_type) == complex_of(layout.type);
  return either ? layout.type : pointer_type;
}

}  // namespace bigfft::detail
