#include <algorithm>

#include "barrier.hpp"
#include "convert.hpp"

using namespace bigfft;
using namespace bigfft::c;

namespace {

/// The library names the step that got a null one.
Pipeline::Array array_in(const bigfft_pipeline_array* handle) { return or_default(handle).array; }

bigfft_pipeline_array* kept(bigfft_pipeline& steps, const Pipeline::Array& array) {
  return &steps.arrays.emplace_back(bigfft_pipeline_array{array});
}

Shape strides_for(const bigfft_pipeline& steps, bool is_spectrum, const int64_t* strides) {
  if (strides == nullptr) return is_spectrum ? Shape() : steps.field_strides;
  return {strides, strides + steps.pipeline.grid().shape.size()};
}

TileFunction to_tile_function(const bigfft_map& map) {
  if (map.function == nullptr) return {};
  const std::string name = map.name == nullptr || *map.name == 0 ? "a map's function" : map.name;
  return [function = map.function, user = map.user, name](const std::vector<TileView>& in,
                                                          const std::vector<TileView>& out) {
    std::vector<bigfft_tile> all;
    all.reserve(in.size() + out.size());
    for (const auto* side : {&in, &out}) {
      for (const TileView& tile : *side)
        all.push_back({tile.data, from(ArrayLayout{tile.type, tile.box, tile.strides})});
    }
    const bigfft_tiles tiles{static_cast<int>(in.size()), all.data(), static_cast<int>(out.size()),
                             all.data() + in.size(), in[0].stream};
    if (function(&tiles, user) != 0) throw Cancelled(name + " cancelled the run");
  };
}

}  // namespace

bigfft_status bigfft_pipeline_create(const bigfft_field* field, bigfft_pipeline** pipeline) {
  return barrier([&] {
    auto& result = cleared(pipeline);
    const Grid grid = to_grid(field);
    result = new bigfft_pipeline{Pipeline(grid), strides_of(field)};
  });
}

void bigfft_pipeline_destroy(bigfft_pipeline* pipeline) { delete pipeline; }

bigfft_status bigfft_pipeline_input(bigfft_pipeline* pipeline, bool spectrum, const int64_t* strides,
                                    bigfft_pipeline_array** array) {
  return barrier([&] {
    auto& result = cleared(array);
    bigfft_pipeline& steps = required(pipeline, "pipeline");
    result = kept(steps, steps.pipeline.input(spectrum));
    steps.strides.inputs.push_back(strides_for(steps, spectrum, strides));
  });
}

bigfft_status bigfft_pipeline_forward(bigfft_pipeline* pipeline, const bigfft_pipeline_array* field,
                                      bigfft_pipeline_array** spectrum) {
  return barrier([&] {
    auto& result = cleared(spectrum);
    bigfft_pipeline& steps = required(pipeline, "pipeline");
    result = kept(steps, steps.pipeline.forward(array_in(field)));
  });
}

bigfft_status bigfft_pipeline_inverse(bigfft_pipeline* pipeline, const bigfft_pipeline_array* spectrum,
                                      bigfft_pipeline_array** field) {
  return barrier([&] {
    auto& result = cleared(field);
    bigfft_pipeline& steps = required(pipeline, "pipeline");
    result = kept(steps, steps.pipeline.inverse(array_in(spectrum)));
  });
}

bigfft_status bigfft_pipeline_map(bigfft_pipeline* pipeline, const bigfft_map* map,
                                  bigfft_pipeline_array** outputs) {
  return barrier([&] {
    bigfft_pipeline& steps = required(pipeline, "pipeline");
    const bigfft_map& given = required(map, "map");
    if (given.input_count > 0) required(given.inputs, "inputs");
    if (given.output_count > 0) required(outputs, "the place for the outputs");
    std::vector<Pipeline::Array> inputs(std::clamp(given.input_count, 0, Pipeline::max_arrays + 1));
    for (std::size_t i = 0; i < inputs.size(); ++i) inputs[i] = array_in(given.inputs[i]);
    const MapOptions options{.outputs = given.output_count,
                             .whole_axes = list(given.whole_axes, given.whole_axis_count, "whole_axes"),
                             .name = given.name == nullptr ? "" : given.name};
    const std::vector<Pipeline::Array> results = steps.pipeline.map(to_tile_function(given), inputs, options);
    std::ranges::transform(results, outputs,
                           [&](const Pipeline::Array& array) { return kept(steps, array); });
  });
}

bigfft_status bigfft_pipeline_output(bigfft_pipeline* pipeline, const bigfft_pipeline_array* array,
                                     const int64_t* strides) {
  return barrier([&] {
    bigfft_pipeline& steps = required(pipeline, "pipeline");
    steps.pipeline.output(array_in(array));
    steps.strides.outputs.push_back(strides_for(steps, array_in(array).is_spectrum(), strides));
  });
}
