#include "files/open/program_inputs.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "files/open/main_input.hpp"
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
  if (!input.is_stack) return;
  input.layers = input.shape[0];
  input.shape.erase(input.shape.begin());
}

void open_file(NamedInput& input, const FileJob& job, std::vector<std::string>& warnings) {
  ArrayQuery query = query_of(job, input.source);
  query.parameter = fmt::format("`in` {}=FILE:/DATASET", input.source.parameter);
  const ChosenArray& whole = input.array.emplace(query);
  input.is_stack &= whole.shape().size() > 1;
  input.layers = input.is_stack ? whole.shape()[0] : 0;
  if (const auto recorded = whole.spectrum(); input.is_stack && recorded && recorded->axes.at(0) == 0) {
    throw InvalidArgument(
        fmt::format("{} is a spectrum along its first axis, so it is no stack", whole.label()));
  }
  const ChosenArray layer = input.is_stack ? whole.layer(0) : whole;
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
  const std::vector<std::string> stacks = stacks_in(program.text, names);

  std::vector<NamedInput> inputs;
  std::size_t rank = job.stored_as.empty() ? job.dims.size() : 0;
  for (const FileArray& source : all) {
    NamedInput& input = inputs.emplace_back(
        NamedInput{.source = source, .is_stack = std::ranges::count(stacks, source.parameter) > 0});
    source.file.empty() ? take_declaration(input, program) : open_file(input, job, warnings);
    input.metadata.axes.resize(input.shape.size());
    rank = std::max(rank, input.shape.size());
  }
  for (NamedInput& input : inputs) {
    if (!input.array || input.is_spectrum) continue;
    input.metadata.axes.insert(input.metadata.axes.begin(), rank - input.shape.size(), {});
    input.shape.insert(input.shape.begin(), rank - input.shape.size(), 1);
  }
  return inputs;
}

}  // namespace bigfft::detail
