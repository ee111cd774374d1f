#include "files/open/program_inputs.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "files/open/main_input.hpp"
#include "files/open/metadata.hpp"
#include "operations/program/line_up.hpp"
#include "support/text.hpp"

namespace bigfft::detail {
namespace {

void take_declaration(NamedInput& input, const bigfft::Program& program) {
  const std::string& name = input.source.parameter;
  const auto declared = std::ranges::find(program.inputs, name, &bigfft::Program::Array::name);
  if (declared == program.inputs.end())
    throw InvalidArgument(
        fmt::format("the input '{:.40}' needs a file, or a store with a shape and a type", name));
  check_shape(declared->shape);
  input.shape = declared->shape;
  input.type = declared->type;
  input.is_spectrum = declared->is_spectrum;
  input.is_stack &= input.shape.size() > 1;
  if (input.is_stack) {
    input.layers = input.shape[0];
    input.shape.erase(input.shape.begin());
  }
  const std::vector<LabelledAxis>& labels = input.source.labels;
  if (!labels.empty() && !std::ranges::equal(labels, input.shape, {}, &LabelledAxis::length))
    throw InvalidArgument(
        fmt::format("the labels of '{:.40}' need the lengths {}", name, shape_text(input.shape)));
  for (const LabelledAxis& given : labels) {
    formats::Axis& axis = input.metadata.axes.emplace_back(axis_of(given));
    axis.notes = formats::notes_in(axis.notes);
  }
}

/// The layers of a colour picture or a map are its samples, whether the file keeps those in planes or not.
int layer_axis_of(const ChosenArray& stack) {
  std::vector<std::string> given_later;
  const std::vector<formats::Axis> axes = stack.metadata(given_later).axes;
  return axes.size() == 3 && axes[0].name == "y" && axes[2].name == "s" ? 2 : 0;
}

void open_file(NamedInput& input, const FileJob& job, std::vector<std::string>& warnings) {
  ArrayQuery query = query_of(job, input.source);
  query.parameter = fmt::format("`in` {}=FILE:/DATASET", input.source.parameter);
  const ChosenArray& whole = input.array.emplace(query);
  input.is_stack &= whole.shape().size() > 1;
  input.layer_axis = input.is_stack ? layer_axis_of(whole) : 0;
  input.layers = input.is_stack ? whole.shape()[input.layer_axis] : 0;
  if (const auto recorded = whole.spectrum(); input.is_stack && recorded && recorded->axes.at(0) == 0) {
    throw InvalidArgument(
        fmt::format("{} is a spectrum along its first axis, so it is no stack", whole.label()));
  }
  const ChosenArray layer = input.is_stack ? whole.layer(input.layer_axis, 0) : whole;
  input.shape = layer.shape();
  input.type = type_with(layer.number().complex, !layer.number().suits_single_precision());
  input.spectrum = layer.spectrum();
  input.is_spectrum = input.spectrum.has_value();
  try {
    input.metadata = layer.metadata();
  } catch (const InvalidArgument& error) {
    input.metadata_fault = error.what();
    input.metadata = layer.metadata(warnings);
  }
  if (input.shape.size() == 1 && job.dims.size() > 1 && input.shape[0] == product(job.dims)) {
    input.shape = job.dims;
    input.metadata.axes.clear();
  }
}

/// Gives an input length 1 along the axes that it lacks.
void repeat_along_others(NamedInput& input, const std::vector<bool>& is_own) {
  for (int axis = 0; axis < std::ssize(is_own); ++axis) {
    if (is_own[axis]) continue;
    input.added_axes |= only(axis);
    input.shape.insert(input.shape.begin() + axis, 1);
    input.metadata.axes.emplace(input.metadata.axes.begin() + axis);
  }
}

}  // namespace

std::string NamedInput::summary() const {
  Shape whole = shape;
  if (is_stack) whole.insert(whole.begin(), layers);
  return fmt::format("{} = {} ({} {})", source.parameter, array ? array->label() : "an array",
                     shape_text(whole), array ? array->number().name() : name_of(type));
}

std::vector<NamedInput> open_named_inputs(const FileJob& job, const std::vector<FileArray>& sources,
                                          const bigfft::Program& program,
                                          std::vector<std::string>& warnings) {
  std::vector<FileArray> all = sources;
  for (const bigfft::Program::Array& declared : program.inputs) {
    if (std::ranges::count(all, declared.name, &FileArray::parameter) == 0)
      all.push_back({.parameter = declared.name});
  }
  std::vector<std::string> names(all.size());
  std::ranges::transform(all, names.begin(), &FileArray::parameter);

  std::vector<NamedInput> inputs;
  std::vector<FieldAxes> fields;
  for (const InputRole& role : input_roles(program.text, names)) {
    NamedInput& input = inputs.emplace_back(
        NamedInput{.source = all[inputs.size()], .gives_shape = role.gives_shape, .is_stack = role.is_stack});
    input.source.file.empty() ? take_declaration(input, program) : open_file(input, job, warnings);
    input.metadata.axes.resize(input.shape.size());
    FieldAxes& field = fields.emplace_back(FieldAxes{input.label()});
    if (!input.gives_shape) continue;
    for (const formats::Axis& axis : input.metadata.axes) field.names.push_back(axis.name);
  }
  const auto own_axes = line_up(fields, job.stored_as.empty() ? job.dims.size() : 0);
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (inputs[i].gives_shape && !inputs[i].is_spectrum) repeat_along_others(inputs[i], own_axes[i]);
  }
  return inputs;
}

}  // namespace bigfft::detail
