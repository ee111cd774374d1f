#include "execution/call.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "execution/arrays.hpp"
#include "recipes/recipes.hpp"

namespace bigfft::detail {
namespace {

/// Only an operator sees which axis is halved. The innermost is fastest, and lets the output hold the
/// spectrum. Ranks may differ in their strides, so among ranks it is the innermost of C order.
Field halving_innermost(Field field, const Shape& strides, bool follows_strides, const char* name,
                        Operation* operation = nullptr) {
  check_shape(field.shape);
  field.axes = checked_axes(field.axes, field.shape);
  const View layout = array_layout(field.shape, Type::float32, follows_strides ? strides : Shape(), name);
  constexpr Index worth_halving = 8;  // A shorter axis keeps most of its modes.
  const auto reach = [&](int axis) {
    return std::pair(-std::min(field.shape[axis], worth_halving), std::abs(layout.strides[axis]));
  };
  const auto innermost = std::ranges::min_element(field.axes, {}, reach) - field.axes.begin();
  const auto put_last = [&](auto& for_each_axis) {
    if (for_each_axis.size() == field.axes.size()) std::swap(for_each_axis[innermost], for_each_axis.back());
  };
  put_last(field.axes);
  put_last(field.spacing);
  if (auto* poisson = std::get_if<Poisson>(operation)) put_last(poisson->boundary);
  if (auto* filter = std::get_if<Filter>(operation)) put_last(filter->sigmas);
  return field;
}

Job fastest_operation_job(const Field& field, Operation operation, bool follows_strides) {
  if (std::holds_alternative<Operator>(operation) || std::holds_alternative<Resampling>(operation))
    return operation_job(field, operation);
  const Field reordered =
      halving_innermost(field, field.output_strides, follows_strides, "output", &operation);
  return operation_job(reordered, operation);
}

std::vector<Argument> pipeline_arguments(const Job& job, const std::vector<int>& arrays,
                                         const std::vector<bool>& is_spectrum,
                                         const std::vector<Shape>& strides, const char* kind) {
  if (!strides.empty() && strides.size() != arrays.size()) {
    throw InvalidArgument(fmt::format("there are strides for {} {}, but the pipeline has {}", strides.size(),
                                      kind, arrays.size()));
  }
  std::vector<Argument> arguments;
  for (std::size_t i = 0; i < arrays.size(); ++i) {
    const Array& array = job.arrays[arrays[i]];
    arguments.push_back(
        {array.name, array.shape, array.type, strides.empty() ? Shape() : strides[i], is_spectrum[i]});
  }
  return arguments;
}

}  // namespace

template <class Request>
void Call::add_transform_arguments(const Request& request, Shape input_shape) {
  const bool inverse = request.direction == Direction::inverse;
  const Array& result = job.output_array();
  inputs.push_back({"input", std::move(input_shape), job.input_array().type, request.input_strides, inverse});
  outputs.push_back({"output", result.shape, result.type, request.output_strides, !inverse});
  in_place = request.in_place;
  on_device = request.on_device;
  for (const Transform& transform : job.transforms()) {
    if (transform.real) halved_axis = transform.axis;
  }
  inputs[0].spare = in_place && !is_complex(result.type);
}

Call::Call(const Problem& transform) : job(transform_job(transform)), problem(transform) {
  add_transform_arguments(transform,
                          transform.resize_from.empty() ? job.input_array().shape : transform.resize_from);
  inputs[0].spare |= transform.overwrite_input && !is_complex(outputs[0].type);
}

Call::Call(const Sequence& sequence) : job(transform_job(sequence)) {
  add_transform_arguments(sequence, sequence.input_shape);
}

Call::Call(const Field& field, const Operation& operation, bool follows_strides)
    : job(fastest_operation_job(field, operation, follows_strides)) {
  add_field(field);
  outputs.push_back({"output", job.output_array().shape, job.output_array().type, field.output_strides});
  if (std::holds_alternative<Deconvolution>(operation)) {
    inputs.push_back({.name = "PSF",
                      .shape = job.input_array(1).shape,
                      .type = field.type,
                      .address = job.input_array(1).values.get()});
  }
  if (const auto* convolution = std::get_if<Convolution>(&operation)) {
    inputs.push_back({.name = "kernel",
                      .shape = job.input_array(1).shape,
                      .type = kernel_type_of(field, *convolution),
                      .address = convolution->kernel.address});
  }
}

Call::Call(const Field& field, const Shells& shells, bool follows_strides)
    : job(spectrum_job(halving_innermost(field, field.input_strides, follows_strides, "input"), shells)) {
  add_field(field);
  if (shells.paired) inputs.push_back({"second input", field.shape, field.type, field.second_strides});
}

Call::Call(const Field& field, const Correlation& correlation, bool follows_strides)
    : job(correlation_job(halving_innermost(field, field.output_strides, follows_strides, "output"),
                          correlation)) {
  add_field(field);
  inputs.push_back({"second input", field.shape, field.type, field.second_strides});
  outputs.push_back({"output", field.shape, field.type, field.output_strides});
}

Call::Call(const PipelineState& pipeline, const PipelineStrides& strides)
    : job(pipeline.job),
      inputs(pipeline_arguments(job, job.inputs, pipeline.input_is_spectrum, strides.inputs, "inputs")),
      outputs(pipeline_arguments(job, job.outputs, pipeline.output_is_spectrum, strides.outputs, "outputs")) {
  on_device = pipeline.grid.on_device;
  if (outputs.empty()) {
    throw InvalidArgument(
        fmt::format("the pipeline has no output after its {} steps; name one with output()", pipeline.steps));
  }
}

void Call::add_field(const Field& field) {
  problem = {
      .shape = field.shape, .type = field.type, .axes = field.axes, .input_strides = field.input_strides};
  on_device = problem.on_device = field.on_device;
  inputs.push_back({"input", field.shape, field.type, field.input_strides});
}

}  // namespace bigfft::detail
