#include "operations/shared/pipeline_state.hpp"

#include <fmt/format.h>

#include "operations/description.hpp"

namespace bigfft::detail {
namespace {

Recipe pipeline_recipe(const Pipeline& steps, const Subject& /*subject*/) {
  const PipelineState& pipeline = PipelineState::of(steps);
  if (pipeline.job.outputs.empty()) {
    throw InvalidArgument(
        fmt::format("the pipeline has no output after its {} steps; name one with output()", pipeline.steps));
  }
  Recipe recipe = recipe_of(pipeline.job);
  Call& call = recipe.call;
  for (std::size_t i = 0; i < call.inputs.size(); ++i)
    call.inputs[i].is_spectrum = pipeline.input_is_spectrum[i];
  for (std::size_t i = 0; i < call.outputs.size(); ++i)
    call.outputs[i].is_spectrum = pipeline.output_is_spectrum[i];
  const Grid& grid = pipeline.grid;
  call.on_device = grid.on_device;
  recipe.spectra = {
      .shape = grid.shape, .type = grid.type, .axes = grid.axes, .kinds = grid.kinds, .modes = grid.modes};
  return recipe;
}

}  // namespace

Description describe_pipeline() { return described(pipeline_recipe, {.has_own_arrays = true}); }

}  // namespace bigfft::detail
