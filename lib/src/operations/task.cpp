#include "operations/task.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "geometry/view.hpp"
#include "operations/description.hpp"

namespace bigfft::detail {
namespace {

/// Only the last axis of the list is halved. The innermost is fastest, and lets the output hold the spectrum.
void list_innermost_axis_last(Field& field, const Shape& given_strides, const Description& description,
                              void* settings) {
  check_shape(field.shape);
  field.axes = checked_axes(field.axes, field.shape);
  const Shape strides =
      given_strides.size() == field.shape.size() ? given_strides : dense_strides(field.shape, 1);
  constexpr Index worth_halving = 8;  // A shorter axis keeps most of its modes.
  const auto reach = [&](int axis) {
    return std::pair(-std::min(field.shape[axis], worth_halving),
                     std::abs(static_cast<double>(strides[axis])));
  };
  const auto innermost = std::ranges::min_element(field.axes, {}, reach) - field.axes.begin();
  std::swap(field.axes[innermost], field.axes.back());
  if (field.spacing.size() == field.axes.size()) std::swap(field.spacing[innermost], field.spacing.back());
  for (const Setter& parameter : description.parameters) {
    if (parameter.per_axis && parameter.values(settings).size() == field.axes.size())
      parameter.swap_with_last(settings, innermost);
  }
}

/// A kernel is given with the plan, and has no port.
void apply_ports(const std::vector<bigfft::Port>& ports, std::vector<Argument>& arguments, const char* kind) {
  const auto count =
      std::ranges::count_if(arguments, [](const Argument& argument) { return !argument.address; });
  if (!ports.empty() && std::ssize(ports) != count)
    throw InvalidArgument(
        fmt::format("there are strides for {} {}, but the plan has {}", ports.size(), kind, count));
  for (std::size_t i = 0; i < ports.size(); ++i) {
    arguments[i].strides = ports[i].strides;
    arguments[i].chunks = ports[i].chunks;
    arguments[i].is_first_input = ports[i].is_first_input;
    arguments[i].type = ports[i].integers.value_or(arguments[i].type);
  }
}

void check_integer_ports(const Task& task, const Call& call, bool among_ranks) {
  const auto has_integers = [](const bigfft::Port& port) { return port.integers.has_value(); };
  if (std::ranges::any_of(task.outputs, has_integers))
    throw InvalidArgument("an output cannot hold integers");
  for (const bigfft::Port& port : task.inputs) {
    if (!port.integers) continue;
    if (!is_integer(*port.integers))
      throw InvalidArgument("a port's integers must be uint8, int8, uint16 or int16");
    if (among_ranks || call.in_place || call.on_device) {
      throw InvalidArgument(
          "an input of integers cannot be in place, on the device or across ranks; convert it first");
    }
  }
}

/// A layer lies as the rest of its stack's axes do.
void pass_on_ports(const std::vector<Argument>& named, std::vector<Argument>& arguments) {
  for (Argument& argument : arguments) {
    const Argument& array = named[argument.named];
    argument.chunks = array.chunks;
    // Of stores, an execution finds out which layers are the same.
    argument.is_first_input = array.is_first_input && !array.chunks;
    if (is_integer(array.type)) argument.type = array.type;
    if (array.strides.empty()) continue;
    if (array.strides.size() != array.shape.size()) {
      throw InvalidArgument(fmt::format("the array '{}' has {} axes, but {} strides", array.name,
                                        array.shape.size(), array.strides.size()));
    }
    argument.strides.assign(array.strides.begin() + (argument.layer ? 1 : 0), array.strides.end());
  }
}

Call call_on_field(const Task& task, const Description& description, void* settings, bool among_ranks) {
  const Field& field = task.field;
  const bool has_output = description.output != Description::Output::table;
  const std::vector<bigfft::Port>& ports = has_output ? task.outputs : task.inputs;
  const Shape& strides = !ports.empty() ? ports[0].strides
                         : has_output   ? field.output_strides
                                        : field.input_strides;
  Subject subject{field};
  if (!description.keeps_axis_order)
    list_innermost_axis_last(subject.field, among_ranks ? Shape() : strides, description, settings);

  Call call = description.build(settings, subject).call;
  call.on_device = field.on_device;
  call.problem = {.shape = field.shape,
                  .type = field.type,
                  .axes = field.axes,
                  .input_strides = field.input_strides,
                  .on_device = field.on_device || task.on_device};
  // The job may read a real field as complex.
  call.inputs[0].type = field.type;
  std::vector<Argument>& inputs = call.named ? call.named->inputs : call.inputs;
  std::vector<Argument>& outputs = call.named ? call.named->outputs : call.outputs;
  inputs[0].strides = field.input_strides;
  if (inputs.size() > 1 && !inputs[1].address) inputs[1].strides = field.second_strides;
  if (!outputs.empty()) outputs[0].strides = field.output_strides;
  return call;
}

}  // namespace

Call call_of(const Task& task, bool among_ranks) {
  const Description& description = description_of(task.operation.name());
  std::any copy = task.operation.settings();
  void* settings = description.address(copy);
  Call call = description.has_own_arrays ? description.build(settings, {}).call
                                         : call_on_field(task, description, settings, among_ranks);
  call.on_device |= task.on_device;
  check_integer_ports(task, call, among_ranks);
  apply_ports(task.inputs, call.named ? call.named->inputs : call.inputs, "inputs");
  apply_ports(task.outputs, call.named ? call.named->outputs : call.outputs, "outputs");
  if (call.named) {
    pass_on_ports(call.named->inputs, call.inputs);
    pass_on_ports(call.named->outputs, call.outputs);
  }
  return call;
}

}  // namespace bigfft::detail
