#include "operations/shared/pipeline_state.hpp"

#include <fmt/format.h>

#include <algorithm>

#include <bigfft/errors.hpp>

#include "api/pipeline_formula.hpp"
#include "operations/shared/basics.hpp"

namespace bigfft {
namespace {

using detail::PipelineState;
using detail::PipelineValue;

std::string next_step(const PipelineState& state, const std::string& name) {
  return fmt::format("step {} ({})", state.steps + 1, name);
}

/// The last check of each call, so that one that is refused changes nothing.
void count(PipelineState& state, int steps, int arrays, const std::string& step) {
  if (state.steps + steps > Pipeline::max_steps || arrays > Pipeline::max_arrays - state.arrays) {
    throw InvalidArgument(fmt::format("{} is past the limit of {} steps and {} arrays in a pipeline", step,
                                      Pipeline::max_steps, Pipeline::max_arrays));
  }
  state.steps += steps;
  state.arrays += arrays;
}

/// Of the fields or the spectra that transforms and functions take.
detail::Array usual_array(const PipelineState& state, bool is_spectrum) {
  const Grid& grid = state.grid;
  return is_spectrum ? detail::spectrum_of(grid.shape, grid.type, state.forward)
                     : detail::Array{grid.shape, grid.type};
}

int add_value(PipelineState& state, int array, bool is_spectrum) {
  state.values.push_back({state.job[array], is_spectrum, false, array});
  return static_cast<int>(state.values.size()) - 1;
}

bool is_held_as(const PipelineState& state, const PipelineValue& value, Type type) {
  return value.array >= 0 && state.job.arrays[value.array].type == type;
}

/// Checks that the value can be an array of this type, and returns how many arrays that adds.
int arrays_for(const PipelineState& state, int number, Type type, const std::string& step) {
  const PipelineValue& value = state.values[number];
  if (is_held_as(state, value, type)) return 0;
  if (value.element.is_complex() && !is_complex(type)) {
    throw InvalidArgument(step +
                          " got complex values, but the pipeline's are real; take the real part, or give "
                          "the pipeline a complex type");
  }
  detail::check_formula_size(value, step);
  return 1;
}

/// The job's array with this value and type. Later formulas read it, in place of working the value out again.
int array_of(PipelineState& state, int number, Type type) {
  PipelineValue& value = state.values[number];
  if (is_held_as(state, value, type)) return value.array;
  value.array = state.job.pointwise("formula", {value.element},
                                    {{usual_array(state, value.is_spectrum).shape, type}})[0];
  value.element = value.element.is_complex() ? state.job[value.array] : real(state.job[value.array]);
  return value.array;
}

int add_transform(PipelineState& state, int from, bool forward, const std::string& step) {
  if (state.values[from].is_spectrum == forward)
    throw InvalidArgument(
        step + (forward ? " takes a field, but got a spectrum" : " takes a spectrum, but got a field"));
  const Type type = usual_array(state, !forward).type;
  count(state, 1, 1 + arrays_for(state, from, type, step), step);
  const int array = array_of(state, from, type);
  return add_value(
      state, state.job.transform(array, forward ? state.forward : detail::undoing(state.forward)), forward);
}

}  // namespace

Pipeline::Pipeline(const Grid& grid) : state_(std::make_shared<PipelineState>()) {
  detail::check_shape(grid.shape);
  state_->grid = grid;
  state_->grid.axes = detail::checked_axes(grid.axes, grid.shape);
  state_->forward =
      detail::forward_transforms(grid.shape, grid.type, state_->grid.axes, grid.kinds, grid.modes);
  const Field field{.shape = grid.shape, .axes = grid.axes, .spacing = grid.spacing};
  state_->grid.spacing = detail::FieldGrid(field).spacing();
}

const Grid& Pipeline::grid() const { return state_->grid; }

Shape Pipeline::spectrum_shape() const { return usual_array(*state_, true).shape; }

Type Pipeline::spectrum_type() const { return usual_array(*state_, true).type; }

Pipeline::Array Pipeline::handle(int value) const {
  Array array;
  array.pipeline_ = state_;
  array.number_ = value;
  array.is_spectrum_ = state_->values[value].is_spectrum;
  return array;
}

int Pipeline::number_of(const Array& array, const std::string& step) const {
  if (array.pipeline_.lock() == state_) return array.number_;
  throw InvalidArgument(fmt::format(
      "{} got {}", step, array.number_ < 0 ? "an array of no pipeline" : "an array of another pipeline"));
}

Pipeline::Array Pipeline::input(bool spectrum) {
  const std::string name = fmt::format("input {}", state_->job.inputs.size() + 1);
  count(*state_, 0, 1, name);
  state_->input_is_spectrum.push_back(spectrum);
  const detail::Array usual = usual_array(*state_, spectrum);
  return handle(add_value(*state_, state_->job.input({usual.shape, usual.type, name}), spectrum));
}

Pipeline::Array Pipeline::forward(const Array& field) {
  const std::string step = next_step(*state_, "forward");
  return handle(add_transform(*state_, number_of(field, step), true, step));
}

Pipeline::Array Pipeline::inverse(const Array& spectrum) {
  const std::string step = next_step(*state_, "inverse");
  return handle(add_transform(*state_, number_of(spectrum, step), false, step));
}

Pipeline::Array Pipeline::formula(std::string_view text, const std::map<std::string, Array>& arrays) {
  if (state_->formulas == max_formulas)
    throw InvalidArgument(fmt::format("a pipeline may have {} formulas, and this is one more", max_formulas));
  std::map<std::string, PipelineValue> named;
  for (const auto& [name, array] : arrays) named[name] = state_->values[number_of(array, "a formula")];
  state_->values.push_back(detail::formula_on(grid(), text, named));
  ++state_->formulas;
  return handle(static_cast<int>(state_->values.size()) - 1);
}

std::vector<Pipeline::Array> Pipeline::map(TileFunction function, const std::vector<Array>& arrays,
                                           const MapOptions& options) {
  const std::string name = options.name.empty() ? "map" : "map " + options.name;
  const std::string step = next_step(*state_, name);
  if (!function) throw InvalidArgument(step + " has an empty function");
  if (arrays.empty() || arrays.size() > max_arrays)
    throw InvalidArgument(fmt::format("{} has {} arrays; it needs 1 to {}", step, arrays.size(), max_arrays));
  if (options.outputs < 0)
    throw InvalidArgument(fmt::format("{} cannot have {} outputs", step, options.outputs));
  const bool of_spectra = arrays[0].is_spectrum();
  const Type type = usual_array(*state_, of_spectra).type;
  std::vector<int> from;
  int formulas = 0;
  for (const Array& array : arrays) {
    from.push_back(number_of(array, step));
    if (array.is_spectrum() != of_spectra)
      throw InvalidArgument(step + " mixes fields with spectra; transform them to one kind first");
    formulas += arrays_for(*state_, from.back(), type, step);
  }
  detail::Map map{name, std::move(function)};
  try {
    map.whole_axes = detail::checked_whole_axes(options.whole_axes, grid().shape);
  } catch (const InvalidArgument& error) {
    throw InvalidArgument(fmt::format("the whole_axes of {}: {}", step, error.what()));
  }
  count(*state_, 1, std::min(options.outputs, max_arrays + 1) + formulas, step);
  for (int& number : from) number = array_of(*state_, number, type);
  std::vector<Array> results;
  for (const int number : state_->job.map(std::move(map), std::move(from), options.outputs))
    results.push_back(handle(add_value(*state_, number, of_spectra)));
  return results;
}

void Pipeline::output(const Array& array) {
  const std::string name = fmt::format("output {}", state_->job.outputs.size() + 1);
  const int number = number_of(array, name);
  const bool holds_complex = state_->values[number].element.is_complex();
  const Type type = holds_complex ? detail::complex_of(grid().type) : detail::real_of(grid().type);
  count(*state_, 0, 1 + arrays_for(*state_, number, type, name), name);
  state_->output_is_spectrum.push_back(array.is_spectrum());
  state_->job.output(array_of(*state_, number, type), name);
}

}  // namespace bigfft
