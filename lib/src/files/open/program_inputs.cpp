#include "files/open/program_inputs.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "files/open/main_input.hpp"
#include "files/open/metadata.hpp"
#include "operations/program/compile.hpp"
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

/// Where an input's axes lie among the fields': by their names if those have them all, and else at the end.
std::vector<int> places_of(const NamedInput& input, const std::vector<formats::Axis>& fields) {
  std::vector<int> places;
  for (const formats::Axis& axis : input.metadata.axes) {
    const auto found = std::ranges::find(fields, lower_case(axis.name),
                                         [](const formats::Axis& field) { return lower_case(field.name); });
    if (!axis.name.empty() && found != fields.end())
      places.push_back(static_cast<int>(found - fields.begin()));
  }
  if (places.size() < input.shape.size()) {
    places.resize(input.shape.size());
    std::iota(places.begin(), places.end(), static_cast<int>(fields.size() - places.size()));
  } else if (std::ranges::adjacent_find(places, std::greater_equal()) != places.end()) {
    throw InvalidArgument(
        fmt::format("{} has its axes in another order than the other inputs; transpose it", input.label()));
  }
  return places;
}

/// Gives an input length 1 along the axes that it lacks.
void repeat_along_others(NamedInput& input, const std::vector<formats::Axis>& fields) {
  const std::vector<int> places = places_of(input, fields);
  Shape shape(fields.size(), 1);
  std::vector<formats::Axis> axes(fields.size());
  for (int axis = 0; axis < std::ssize(shape); ++axis)
    input.added_axes |= std::ranges::count(places, axis) == 0 ? only(axis) : 0;
  for (std::size_t i = 0; i < places.size(); ++i) {
    shape[places[i]] = input.shape[i];
    axes[places[i]] = input.metadata.axes[i];
  }
  input.shape = shape;
  input.metadata.axes = axes;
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
  const std::map<std::string, InputUse> uses = input_uses(program.text);
  const auto is_read = [&](const FileArray& source) { return uses.contains(source.parameter); };

  std::vector<NamedInput> inputs;
  std::size_t rank = job.stored_as.empty() ? job.dims.size() : 0;
  for (const FileArray& source : all) {
    NamedInput& input = inputs.emplace_back(
        NamedInput{.source = source,
                   .gives_shape = is_read(source) || std::ranges::none_of(all, is_read),
                   .is_stack = is_read(source) && uses.at(source.parameter).only_indexed});
    source.file.empty() ? take_declaration(input, program) : open_file(input, job, warnings);
    input.metadata.axes.resize(input.shape.size());
    if (input.gives_shape) rank = std::max(rank, input.shape.size());
  }
  const auto whole = std::ranges::find_if(inputs, [&](const NamedInput& input) {
    return input.has_labels() && input.gives_shape && input.shape.size() == rank;
  });
  const auto fields = whole != inputs.end() ? whole->metadata.axes : std::vector<formats::Axis>(rank);
  for (NamedInput& input : inputs) {
    if (input.shape.size() < rank && input.gives_shape && !input.is_spectrum)
      repeat_along_others(input, fields);
  }
  return inputs;
}

}  // namespace bigfft::detail
