#include "operations/shared/pipeline_state.hpp"

#include <fmt/format.h>

#include <bigfft/errors.hpp>

#include "operations/shared/basics.hpp"

namespace bigfft {
namespace {

using detail::PipelineState;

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

}  // namespace

Pipeline::Pipeline(const Grid& grid) : state_(std::make_shared<PipelineState>()) {
  detail::check_shape(grid.shape);
  state_->grid = grid;
  state_->grid.axes = detail::checked_axes(grid.axes, grid.shape);
  state_->forward =
      detail::forward_transforms(grid.shape, grid.type, state_->grid.axes, grid.kinds, grid.modes);
}

const Grid& Pipeline::grid() const { return state_->grid; }

Shape Pipeline::spectrum_shape() const {
  return detail::spectrum_of(grid().shape, grid().type, state_->forward).shape;
}

Type Pipeline::spectrum_type() const {
  return detail::spectrum_of(grid().shape, grid().type, state_->forward).type;
}

Pipeline::Array Pipeline::handle(int number, bool is_spectrum) const {
  Array array;
  array.pipeline_ = state_;
  array.number_ = number;
  array.is_spectrum_ = is_spectrum;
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
  return handle(state_->job.input(spectrum ? detail::Array{spectrum_shape(), spectrum_type(), name}
                                           : detail::Array{grid().shape, grid().type, name}),
                spectrum);
}

Pipeline::Array Pipeline::forward(const Array& field) {
  const std::string step = next_step(*state_, "forward");
  const int from = number_of(field, step);
  if (field.is_spectrum()) throw InvalidArgument(step + " takes a field, but got a spectrum");
  count(*state_, 1, 1, step);
  return handle(state_->job.transform(from, state_->forward), true);
}

Pipeline::Array Pipeline::inverse(const Array& spectrum) {
  const std::string step = next_step(*state_, "inverse");
  const int from = number_of(spectrum, step);
  if (!spectrum.is_spectrum()) throw InvalidArgument(step + " takes a spectrum, but got a field");
  count(*state_, 1, 1, step);
  return handle(state_->job.transform(from, detail::undoing(state_->forward)), false);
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
  std::vector<int> from;
  for (const Array& array : arrays) {
    from.push_back(number_of(array, step));
    if (array.is_spectrum() != arrays[0].is_spectrum())
      throw InvalidArgument(step + " mixes fields with spectra; transform them to one kind first");
  }
  detail::Map map{name, std::move(function)};
  try {
    map.whole_axes = detail::checked_whole_axes(options.whole_axes, grid().shape);
  } catch (const InvalidArgument& error) {
    throw InvalidArgument(fmt::format("the whole_axes of {}: {}", step, error.what()));
  }
  count(*state_, 1, options.outputs, step);
  std::vector<Array> results;
  for (const int number : state_->job.map(std::move(map), std::move(from), options.outputs))
    results.push_back(handle(number, arrays[0].is_spectrum()));
  return results;
}

void Pipeline::output(const Array& array) {
  const std::string name = fmt::format("output {}", state_->job.outputs.size() + 1);
  const int number = number_of(array, name);
  count(*state_, 0, 1, name);
  state_->output_is_spectrum.push_back(array.is_spectrum());
  state_->job.output(number, name);
}

}  // namespace bigfft
