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

/// A list that is missing, or of the wrong length, goes on as null pointers: the library then refuses it on
/// every MPI rank.
template <class Void>
std::vector<Pointer<Void>> to_pointers(Void* const* given, int count,
                                       const std::vector<ArrayLayout>& wanted) {
  if (given != nullptr && count == std::ssize(wanted))
    return std::vector<Pointer<Void>>(given, given + count);
  return std::vector<Pointer<Void>>(std::clamp(count, 0, Pipeline::max_arrays), Pointer<Void>(nullptr));
}

const bigfft_plan& pipeline_plan(const bigfft_plan* plan) {
  if (!required(plan, "plan").execute_all) throw InvalidArgument("the plan is not of a pipeline");
  return *plan;
}

bigfft_array array_at(const std::vector<ArrayLayout>& arrays, int index, const std::string& kind) {
  if (index >= 0 && index < std::ssize(arrays)) return from(arrays[index]);
  throw InvalidArgument("the plan has " + std::to_string(arrays.size()) + " " + kind +
                        ", so none has the index " + std::to_string(index));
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

bigfft_status bigfft_plan_pipeline(bigfft_context* context, const bigfft_pipeline* pipeline,
                                   bigfft_plan** plan) {
  return barrier([&] {
    auto& result = cleared(plan);
    const bigfft_pipeline& steps = required(pipeline, "pipeline");
    result = new_handle(required(context, "context").context.plan(steps.pipeline, steps.strides));
  });
}

bigfft_status bigfft_estimate_pipeline(const bigfft_options* options, const bigfft_pipeline* pipeline,
                                       bigfft_report* report) {
  return barrier([&] {
    required(report, "report") = from(estimate(required(pipeline, "pipeline").pipeline, to_options(options)));
  });
}

bigfft_status bigfft_plan_input(const bigfft_plan* plan, int index, bigfft_array* input) {
  return barrier(
      [&] { required(input, "input") = array_at(required(plan, "plan").arrays.inputs, index, "inputs"); });
}

bigfft_status bigfft_plan_output(const bigfft_plan* plan, int index, bigfft_array* output) {
  return barrier([&] {
    required(output, "output") = array_at(required(plan, "plan").arrays.outputs, index, "outputs");
  });
}

bigfft_status bigfft_execute_pipeline(const bigfft_plan* plan, int input_count, const void* const* inputs,
                                      int output_count, void* const* outputs, const bigfft_monitor* monitor,
                                      bigfft_report* report) {
  return barrier([&] {
    const bigfft_plan& given = pipeline_plan(plan);
    const Report done =
        given.execute_all(to_pointers(inputs, input_count, given.arrays.inputs),
                          to_pointers(outputs, output_count, given.arrays.outputs), to_monitor(monitor));
    if (report != nullptr) *report = from(done);
  });
}

bigfft_status bigfft_enqueue_pipeline(const bigfft_plan* plan, int input_count, const void* const* inputs,
                                      int output_count, void* const* outputs, void* stream) {
  return barrier([&] {
    const bigfft_plan& given = pipeline_plan(plan);
    if (!given.enqueue_all) throw InvalidArgument("an MPI plan cannot enqueue");
    given.enqueue_all(to_pointers(inputs, input_count, given.arrays.inputs),
                      to_pointers(outputs, output_count, given.arrays.outputs), stream);
  });
}
