// Pipelines across ranks, against a plain evaluation of the whole arrays.
#include <algorithm>

#include "ranks.hpp"
#include "support/engines.hpp"
#include "support/random_pipeline.hpp"

namespace bigfft::test {

ENGINE_TEST("Random pipelines give each rank its part of a plain evaluation", "") {
  const Ranks ranks;
  for (int seed = 0; seed < random_cases(backend, 60); ++seed) {
    Random random(seed + 1000 * ranks.size);
    const RandomPipeline drawn(random, random.pick({60, 1500}), random.pick({3, 10}));
    const Pipeline& pipeline = drawn.pipeline();
    const std::vector<int> aliases = drawn.random_aliases(random);
    mpi::PipelineLayout layout{.transposed = pipeline.grid().shape.size() > 1 && random.one_in(2)};
    if (random.one_in(3)) layout.field = ranks.random_box(random, pipeline.grid().shape);
    if (random.one_in(3)) layout.spectrum = ranks.random_box(random, pipeline.spectrum_shape());
    Options options{.backend = backend, .threads = random.pick({1, 2})};
    options.device_memory = random.pick({2, 8, 500}) * smallest_budget(options, [&](const Options& trial) {
                              estimate(pipeline, trial);
                            });
    Context context(mpi::share_node(ranks.communicator, options));
    mpi::PipelinePlan plan(context, ranks.communicator, pipeline, layout);
    const auto box_of = [&](const RandomPipeline::Values& values) {
      return values.array.is_spectrum() ? plan.spectrum_box() : plan.field_box();
    };

    // Each rank has strides of its own.
    Random own(seed * 100 + ranks.rank);
    const bool dense = random.one_in(2);
    const auto strides_for = [&](const Box& box) {
      return dense || box.size() == 0 ? Shape() : own.strides(box.shape());
    };
    PipelineStrides strides;
    std::vector<Array> inputs;
    std::vector<Array> outputs;
    for (const auto& input : drawn.inputs())
      inputs.emplace_back(input.type, input.tensor.part(box_of(input)),
                          strides.inputs.emplace_back(strides_for(box_of(input))));
    for (const auto& output : drawn.outputs()) {
      const int alias = aliases[outputs.size()];
      strides.outputs.push_back(alias >= 0 ? strides.inputs[alias] : strides_for(box_of(output)));
      outputs.push_back(alias >= 0 ? inputs[alias]
                                   : Array(output.type, box_of(output).shape(), strides.outputs.back()));
    }
    if (!dense) plan = {context, ranks.communicator, pipeline, layout, strides};
    INFO("seed " << seed << ", rank " << ranks.rank << ": " << drawn.text() << "\n"
                 << describe(plan.report()));

    std::vector<Input> from;
    std::vector<Output> to;
    from.reserve(inputs.size());
    to.reserve(outputs.size());
    for (const Array& array : inputs) from.emplace_back(array.data());
    for (const Array& array : outputs) to.emplace_back(array.data());
    plan.execute(from, to);
    for (std::size_t i = 0; i < outputs.size(); ++i) {
      const auto& wanted = drawn.outputs()[i];
      CHECK(distance(outputs[i].read(), wanted.tensor.part(box_of(wanted))) <= drawn.allowed_error(wanted));
      CHECK(outputs[i].gaps_intact());
    }
    for (int i = 0; i < std::ssize(inputs); ++i) {
      const auto& given = drawn.inputs()[i];
      const bool kept =
          std::ranges::count(aliases, i) > 0 || inputs[i].read() == given.tensor.part(box_of(given));
      CHECK(kept);
    }
    for (const auto& seen : drawn.sightings()) {
      std::vector<int>& counts = seen->counts;
      MPI_Allreduce(MPI_IN_PLACE, counts.data(), static_cast<int>(counts.size()), MPI_INT, MPI_SUM,
                    ranks.communicator);
      CHECK(std::ranges::count(counts, 1) == std::ssize(counts));
      CHECK(seen->axes_were_whole);
    }
  }
}

ENGINE_TEST("Ranks read a kept kernel once", "") {
  const Ranks ranks;
  for (int seed = 0; seed < random_cases(backend, 20); ++seed) {
    Random random(seed);
    const Field field = random.field(1500);
    Shape shape(field.shape.size(), 1);
    for (const int axis : listed_axes(field.axes, field.shape)) shape[axis] = random.between(1, 6);
    const Tensor taps = random.tensor(shape, field.type);
    const Array kernel(field.type, taps);
    const Convolution convolution{kernel.data(), shape, field.type,
                                  random.pick({Boundary::zero, Boundary::wrap, Boundary::reflect}), true};
    Options options{.backend = backend, .threads = 1};
    options.device_memory = random.pick({2, 500}) * smallest_budget(options, [&](const Options& trial) {
                              estimate(field, convolution, trial);
                            });
    Context context(mpi::share_node(ranks.communicator, options));
    const mpi::Plan plan(context, ranks.communicator, field, convolution);
    INFO("seed " << seed << ": " << text(field) << "\n" << describe(plan.report()));
    kernel.write(Tensor(shape));
    for (int run = 0; run < 2; ++run) {
      const Tensor values = random.tensor(field.shape, field.type);
      const Array array(field.type, values.part(plan.input_box()));
      plan.execute(array.data(), array.data());
      CHECK(distance(array.read(),
                     direct_convolution(values, taps, convolution.boundary).part(plan.output_box())) <=
            2 * tolerance(field.type, count(field.shape)) * values.norm() * taps.norm());
    }
  }
}

}  // namespace bigfft::test
