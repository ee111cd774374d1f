#include "pipeline.hpp"

namespace bigfft::python {
namespace {

TileFunction to_tile_function(nb::handle step) {
  return [step](const std::vector<TileView>& in, const std::vector<TileView>& out) {
    const Callback callback;
    const auto listed = [](const std::vector<TileView>& tiles) {
      nb::list list;
      for (const TileView& tile : tiles) list.append(to_python(tile));
      return list;
    };
    step.attr("on_tiles")(listed(in), listed(out));
  };
}

}  // namespace

PipelineBuilder::PipelineBuilder(nb::handle grid)
    : pipeline_({.shape = get<Shape>(grid, "shape"),
                 .type = type_in(grid, "dtype"),
                 .axes = get<std::vector<int>>(grid, "axes"),
                 .on_device = get<bool>(grid, "on_device"),
                 .kinds = kinds_in(grid),
                 .modes = get<Shape>(grid, "modes")}) {}

void PipelineBuilder::add(nb::handle step) {
  if (is_a(step, "Input")) {
    arrays_.push_back(pipeline_.input(get<bool>(step, "spectrum")));
  } else if (is_a(step, "Transform")) {
    const Pipeline::Array from = arrays_.at(get<std::size_t>(step, "array"));
    arrays_.push_back(get<bool>(step, "inverse") ? pipeline_.inverse(from) : pipeline_.forward(from));
  } else if (is_a(step, "Output")) {
    pipeline_.output(arrays_.at(get<std::size_t>(step, "array")));
  } else {
    std::vector<Pipeline::Array> from;
    for (const std::size_t number : get<std::vector<std::size_t>>(step, "arrays"))
      from.push_back(arrays_.at(number));
    const MapOptions options{.outputs = get<int>(step, "outputs"),
                             .whole_axes = get<std::vector<int>>(step, "whole_axes"),
                             .name = get<std::string>(step, "name")};
    const std::vector<Pipeline::Array> results = pipeline_.map(to_tile_function(step), from, options);
    arrays_.insert(arrays_.end(), results.begin(), results.end());
  }
}

Pipeline to_pipeline(nb::handle job) {
  PipelineBuilder builder(job.attr("grid"));
  for (const nb::handle step : job.attr("steps")) builder.add(step);
  return builder.pipeline();
}

PipelineStrides to_strides(nb::handle job) {
  return {get<std::vector<Shape>>(job, "input_strides"), get<std::vector<Shape>>(job, "output_strides")};
}

}  // namespace bigfft::python
