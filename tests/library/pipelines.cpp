// Pipelines against a plain evaluation in memory, their schedules, and what they refuse.
#include <algorithm>
#include <atomic>

#include "support/engines.hpp"
#include "support/random_pipeline.hpp"
#include "terms.hpp"

namespace bigfft::test {
namespace {

void do_nothing(const std::vector<TileView>& /*in*/, const std::vector<TileView>& /*out*/) {}

void check_random_pipeline(Backend backend, int seed) {
  Random random(seed);
  const RandomPipeline drawn(random, random.pick({60, 600, 3000}), random.pick({3, 8, 14}));
  const std::vector<int> aliases = drawn.random_aliases(random);
  const bool dense = random.one_in(2);
  const auto strides_for = [&](const Tensor& tensor) {
    return dense ? Shape() : random.strides(tensor.shape);
  };
  INFO("seed " << seed << ": " << drawn.text() << "; outputs in inputs "
               << text(Shape(aliases.begin(), aliases.end())));

  PipelineStrides strides;
  std::vector<Array> inputs;
  std::vector<Array> outputs;
  for (const auto& [array, type, tensor, scale] : drawn.inputs())
    inputs.emplace_back(type, tensor, strides.inputs.emplace_back(strides_for(tensor)),
                        random_placement(random, backend));
  for (const auto& [array, type, tensor, scale] : drawn.outputs()) {
    const int alias = aliases[outputs.size()];
    strides.outputs.push_back(alias >= 0 ? strides.inputs[alias] : strides_for(tensor));
    outputs.push_back(
        alias >= 0 ? inputs[alias]
                   : Array(type, tensor.shape, strides.outputs.back(), random_placement(random, backend)));
  }
  const Grid& grid = drawn.pipeline().grid();
  const Options options =
      random_options(random, backend, 4 * count(grid.shape) * size_of(grid.type), [&](const Options& trial) {
        dense ? estimate(drawn.pipeline(), trial) : Context(trial).plan(drawn.pipeline(), strides).report();
      });
  Context context(options);
  const PipelinePlan plan = context.plan(drawn.pipeline(), strides);
  INFO(text(options) << "\n" << describe(plan.report()));
  if (dense) check_memory(context, estimate(drawn.pipeline(), options));
  CHECK(context.memory().device_bytes <= options.device_memory);

  std::vector<Input> from;
  std::vector<Output> to;
  from.reserve(inputs.size());
  to.reserve(outputs.size());
  for (const Array& array : inputs) from.emplace_back(array.data());
  for (const Array& array : outputs) to.emplace_back(array.data());
  plan.execute(from, to);
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    CHECK(distance(outputs[i].read(), drawn.outputs()[i].tensor) <= drawn.allowed_error(drawn.outputs()[i]));
    CHECK(outputs[i].gaps_intact());
  }
  for (int i = 0; i < std::ssize(inputs); ++i) {
    const bool kept = std::ranges::count(aliases, i) > 0 || inputs[i].read() == drawn.inputs()[i].tensor;
    CHECK(kept);
    CHECK(inputs[i].gaps_intact());
  }
  for (const auto& seen : drawn.sightings()) {
    CHECK(std::ranges::count(seen->counts, 1) == std::ssize(seen->counts));
    CHECK(seen->axes_were_whole);
  }
}

void check_step_refused(const std::string& words, const std::function<void()>& call) {
  CHECK_THROWS_AS(call(), InvalidArgument);
  CHECK_THROWS_WITH(call(), Says(words));
}

}  // namespace

ENGINE_TEST("Random pipelines under random budgets give what a plain evaluation does", "[pipelines]") {
  for (int seed = 0; seed < random_cases(backend, 600); ++seed) check_random_pipeline(backend, seed);
}

TEST_CASE("The advection term and three forces take three passes", "[cpu][pipelines]") {
  constexpr Index n = 512;
  Pipeline forces({{n, n, n}, Type::float64});
  for (const auto& force : forces.map(do_nothing, {forces.forward(forces.input())}, {3, {}, "gradient"}))
    forces.output(forces.inverse(force));
  constexpr Index field = n * n * n * 8;
  constexpr Index spectrum = n * n * (n / 2 + 1) * 16;
  for (const Backend backend : {Backend::cpu, Backend::cuda}) {
    if (backend == Backend::cpu && !BIGFFT_HAS_CPU_ENGINE) continue;
    const Options options{
        .backend = backend, .threads = 2, .device_memory = 256 * MiB, .host_memory = 16 * GiB};
    const auto check = [&](const Pipeline& pipeline, const Shape& bytes, const char* middle) {
      const Report report = estimate(pipeline, options);
      INFO(describe(report));
      Shape moved;
      for (const PassReport& pass : report.passes) moved.push_back(pass.bytes);
      REQUIRE(moved == bytes);
      CHECK_THAT(report.passes[1].description, Says(middle));
    };
    check(flow::advection(n, n), {9 * spectrum, 9 * spectrum, 6 * spectrum}, "cross product");
    check(forces, {field + spectrum, 4 * spectrum, 3 * spectrum + 3 * field}, "gradient");
  }
}

ENGINE_TEST("A pipeline that makes no sense is refused, with the step's name", "[pipelines]") {
  Context context({.backend = backend, .device_memory = MiB});
  Pipeline steps({{4, 6}, Type::float32});
  const auto field = steps.input();
  const auto spectrum = steps.forward(field);
  const auto foreign = Pipeline({{4, 6}, Type::float32}).input();
  check_step_refused("step 2 (forward) takes a field", [&] { steps.forward(spectrum); });
  check_step_refused("step 2 (inverse) takes a spectrum", [&] { steps.inverse(field); });
  check_step_refused("step 2 (map sum) mixes", [&] {
    steps.map(do_nothing, {field, spectrum}, {.name = "sum"});
  });
  check_step_refused("step 2 (forward) got an array of another", [&] { steps.forward(foreign); });
  check_step_refused("output 1 got an array of no pipeline", [&] { steps.output({}); });
  check_step_refused("step 2 (map) has an empty function", [&] { steps.map({}, {field}); });
  check_step_refused("step 2 (map) has 0 arrays", [&] { steps.map(do_nothing, {}); });
  check_step_refused("step 2 (map) cannot have -1", [&] { steps.map(do_nothing, {field}, {-1}); });
  check_step_refused("step 2 (map) is past the limit", [&] { steps.map(do_nothing, {field}, {INT32_MAX}); });
  check_step_refused("whole_axes of step 2", [&] { steps.map(do_nothing, {field}, {1, {2}}); });
  check_step_refused("no output", [&] { context.plan(steps); });

  steps.output(field);
  steps.output(steps.inverse(spectrum));
  check_step_refused("strides for 1 outputs", [&] { context.plan(steps, {.outputs = {{6, 1}}}); });
  const PipelinePlan plan = context.plan(steps);
  std::vector<float> memory(72, 1);
  float* in = memory.data();
  std::vector<double> doubles(24);
  check_step_refused("1 inputs, but got 2", [&] { plan.execute({in, in}, {in + 24, in + 48}); });
  check_step_refused("2 outputs, but got 1", [&] { plan.execute({in}, {in + 24}); });
  check_step_refused("output 1 and the output 2 overlap", [&] { plan.execute({in}, {in + 24, in + 47}); });
  check_step_refused("output 1 and the output 2 overlap", [&] { plan.execute({in}, {in, in}); });
  check_step_refused("input 1 and the output 1 overlap", [&] { plan.execute({in}, {in + 1, in + 48}); });
  check_step_refused("output 2", [&] { plan.execute({in}, {in + 24, doubles.data()}); });
  check_step_refused("input 1", [&] { plan.execute({nullptr}, {in + 24, in + 48}); });
  CHECK(memory == std::vector<float>(72, 1));
}

ENGINE_TEST("A function's exception reaches the caller, and the plan works again", "[pipelines]") {
  Pipeline steps({{16, 16}, Type::complex64});
  bool fails = true;
  const auto spectrum = steps.forward(steps.input());
  steps.map(
      [&](const auto&, const auto&) {
        if (fails) throw std::range_error("too fast");
      },
      {spectrum}, {0});
  steps.output(steps.inverse(spectrum));
  const PipelinePlan plan = Context({.backend = backend, .device_memory = MiB}).plan(steps);
  const Tensor values = Random(0).tensor({16, 16}, Type::complex64);
  const Array input(Type::complex64, values);
  const Array output(Type::complex64, values.shape);
  CHECK_THROWS_AS(plan.execute({input.data()}, {output.data()}), std::range_error);
  fails = false;
  plan.execute({input.data()}, {output.data()});
  CHECK(relative_error(output.read(), values) <= 2 * tolerance(Type::complex64, 256));
}

ENGINE_TEST("Pipelines at the limits of steps and arrays run, and no more is taken", "[pipelines]") {
  const Grid grid{{6, 5, 4}, Type::float64};
  const Tensor values = Random(0).tensor(grid.shape, grid.type);
  const Array input(grid.type, values);
  Context context({.backend = backend, .device_memory = MiB});
  const auto gives_its_input = [&](const Pipeline& steps, int count) {
    std::vector<Array> outputs;
    std::vector<Output> to;
    while (std::ssize(to) < count) to.emplace_back(outputs.emplace_back(grid.type, grid.shape).data());
    context.plan(steps).execute({input.data()}, to);
    for (const Array& output : outputs) CHECK(relative_error(output.read(), values) <= 1e-12);
  };

  Pipeline deep(grid);
  auto last = deep.input();
  for (int step = 0; step < Pipeline::max_steps; step += 2) last = deep.inverse(deep.forward(last));
  check_step_refused("step 257 (forward) is past the limit of 256 steps", [&] { deep.forward(last); });
  deep.output(last);
  gives_its_input(deep, 1);

  Pipeline wide(grid);
  last = wide.forward(wide.input());
  constexpr int outputs = Pipeline::max_arrays / 2 - 1;
  for (int made = 0; made < outputs; ++made) wide.output(wide.inverse(last));
  check_step_refused("512 arrays", [&] { wide.output(last); });
  gives_its_input(wide, outputs);
}

ENGINE_TEST("An operator gets whole_axes whole", "[pipelines]") {
  for (int seed = 0; seed < random_cases(backend, 60); ++seed) {
    Random random(seed);
    Field field = random.field(2000);
    field.whole_axes = random.permutation(field.shape.size());
    field.whole_axes.resize(std::min<std::size_t>(field.shape.size(), random.between(1, 2)));
    const Shape modes = Problem{field.shape, field.type, field.axes}.output_shape();
    const Tensor gains = gains_of(field, Filter{.gaussian = 0.3});
    std::atomic<int> cuts = 0;
    const Operator watched = [&, multiply = multiply_by(gains, backend)](const SpectralTile& tile) {
      for (const int axis : field.whole_axes) cuts += tile.box.extent(axis) != modes[axis] ? 1 : 0;
      multiply(tile);
    };
    field.input_strides = random.strides(field.shape);
    INFO("seed " << seed << ": " << text(field));
    const Options options =
        random_options(random, backend, 0, [&](const Options& trial) { estimate(field, watched, trial); });
    const Tensor values = random.tensor(field.shape, field.type);
    const Array input(field.type, values, field.input_strides);
    const Array output(field.type, field.shape);
    Context(options).plan(field, watched).execute(input.data(), output.data());
    CHECK(cuts == 0);
    CHECK(distance(output.read(), direct_product(field, gains, values)) <=
          2 * tolerance(field.type, count(field.shape)) * values.norm());
  }
}

ENGINE_TEST("A kept kernel is read once, and outlasts the context's other plans", "[pipelines]") {
  for (int seed = 0; seed < random_cases(backend, 100); ++seed) {
    Random random(seed);
    const Field field = random.field(random.pick({100, 2000}));
    Shape shape(field.shape.size(), 1);
    for (const int axis : listed_axes(field.axes, field.shape)) shape[axis] = random.between(1, 6);
    const Tensor taps = random.tensor(shape, field.type);
    const Array kernel(field.type, taps);
    const Convolution convolution{kernel.data(), shape, field.type,
                                  random.pick({Boundary::zero, Boundary::wrap, Boundary::reflect}), true};
    INFO("seed " << seed << ": " << text(field) << ", kernel " << text(shape));
    const auto estimator = [&](const Options& trial) { return estimate(field, convolution, trial); };
    const Options options =
        random_options(random, backend, count(field.shape) * size_of(field.type), estimator);
    Context context(options);
    const Plan plan = context.plan(field, convolution);
    check_memory(context, estimator(options));
    kernel.write(Tensor(shape));
    Convolution zeros = convolution;
    zeros.keep_kernel = random.one_in(2);
    for (int run = 0; run < 2; ++run) {
      const Tensor values = random.tensor(field.shape, field.type);
      const Array array(field.type, values);
      plan.execute(array.data(), array.data());
      CHECK(distance(array.read(), direct_convolution(values, taps, convolution.boundary)) <=
            2 * tolerance(field.type, count(field.shape)) * values.norm() * taps.norm());
      context.plan(field, zeros).execute(array.data(), array.data());
      CHECK(array.read().norm() == 0);
    }
  }
}

ENGINE_TEST("A sequence is one transform after the other, from its last axis to its first", "[pipelines]") {
  for (int seed = 0; seed < random_cases(backend, 200); ++seed) {
    Random random(seed);
    const Field field = random.field(500);
    Sequence sequence{.input_shape = field.shape,
                      .type = field.type,
                      .direction = random.pick({Direction::forward, Direction::inverse}),
                      .norm = random.pick({Norm::backward, Norm::ortho, Norm::forward})};
    const bool real = !is_complex(field.type);
    for (Index left = random.between(real ? 1 : 0, 5); left > 0; --left) {
      const Index length =
          field.shape[sequence.axes.emplace_back(random.between(0, std::ssize(field.shape) - 1))];
      sequence.lengths.push_back(random.one_in(2) ? length : random.between(length / 2 + 1, length + 2));
    }
    const bool to_real = real && sequence.direction == Direction::inverse;
    const Type complex = is_double(field.type) ? Type::complex128 : Type::complex64;
    const Tensor values = random.tensor(field.shape, to_real ? complex : field.type);
    Tensor expected = values;
    double scale = values.norm();
    for (std::size_t done = 0, all = sequence.axes.size(); done < all; ++done) {
      const std::size_t i = to_real ? done : all - 1 - done;
      Problem one{expected.shape,
                  real && i + 1 == all ? field.type : complex,
                  {sequence.axes[i]},
                  sequence.direction,
                  sequence.norm};
      one.resize_from = expected.shape;
      one.shape[sequence.axes[i]] = sequence.lengths[i];
      const Norm divides = sequence.direction == Direction::forward ? Norm::forward : Norm::backward;
      scale *= std::pow(sequence.lengths[i], one.norm == Norm::ortho ? 0 : one.norm == divides ? -0.5 : 0.5);
      expected = direct_transform(one, expected);
    }
    sequence.input_strides = random.strides(values.shape);
    sequence.output_strides = random.strides(expected.shape);
    INFO("seed " << seed << ": " << text(field.shape) << " to " << text(expected.shape));
    const Options options =
        random_options(random, backend, count(field.shape) * size_of(complex),
                       [&](const Options& trial) { Context(trial).plan_sequence(sequence); });
    const Array input(to_real ? complex : field.type, values, sequence.input_strides);
    const Array output(to_real ? field.type : complex, expected.shape, sequence.output_strides);
    Context(options).plan_sequence(sequence).execute(input.data(), output.data());
    CHECK(distance(output.read(), expected) <= 3 * tolerance(field.type, count(field.shape)) * scale);
    CHECK(output.gaps_intact());
  }
}

}  // namespace bigfft::test
