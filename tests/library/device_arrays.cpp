// Plans for arrays that are on the card, and work that is only queued.
#include "support/engines.hpp"
#include "support/gpu.hpp"

namespace bigfft::test {
namespace {

constexpr Placement on_card{Place::device};

void check_transform(const Problem& problem, const Options& options, Placement placement = on_card) {
  INFO(text(problem) << "; " << text(options, placement, placement));
  const Tensor values = Random(1).tensor(problem.input_shape(), problem.input_type());
  const Array input(problem.input_type(), values, problem.input_strides, placement);
  const Array output(problem.output_type(), problem.output_shape(), problem.output_strides, placement);
  Context context(options);
  const Plan plan = context.plan(problem);
  INFO(describe(plan.report()));
  check_memory(context, estimate(problem, options));
  plan.execute(input.data(), output.data());
  CHECK(context.memory().device_bytes <= context.options().device_memory);
  CHECK(relative_error(output.read(), direct_transform(problem, values)) <=
        tolerance(problem.type, transform_points(problem.shape, problem.axes)));
  const bool input_kept = problem.overwrite_input || input.read() == values;
  CHECK(input_kept);
  CHECK(output.gaps_intact());
}

}  // namespace

GPU_TEST("Random transforms on the card match direct sums", "[device]") {
  for (int number = 0; number < 60; ++number) {
    CAPTURE(number);
    Random random(1000 + number);
    Problem problem = random.problem(6000);
    problem.on_device = !random.one_in(5);
    if (random.one_in(2)) problem.input_strides = random.strides(problem.input_shape());
    if (random.one_in(2)) problem.output_strides = random.strides(problem.output_shape());
    problem.overwrite_input = random.one_in(3);
    // Some of these need no memory at all.
    Options options{.backend = backend,
                    .device_memory = random.one_in(2) ? GiB : random.log_between(KiB, 256 * KiB)};
    try {
      estimate(problem, options);
    } catch (const BudgetTooSmall& refusal) {
      options.device_memory = refusal.smallest();
    }
    const bool shifted = options.device_memory == GiB && random.one_in(4);
    check_transform(problem, options, {Place::device, shifted});
  }
}

GPU_TEST("Real transforms on the card spare their input and ignore what is not Hermitian", "[device]") {
  for (const Shape& shape : {Shape{32, 32, 32}, Shape{9, 15, 131}, Shape{262, 134}, Shape{3, 10007}}) {
    for (const Direction direction : both_directions) {
      check_transform({.shape = shape, .type = Type::float32, .direction = direction, .on_device = true},
                      {.backend = backend});
    }
  }
}

GPU_TEST("Transforms run in place on the card", "[device]") {
  for (const Type type : {Type::float32, Type::complex128}) {
    for (const Direction direction : both_directions) {
      for (const Index budget : {48 * KiB, GiB}) {
        const Problem problem{
            .shape = {20, 21, 26}, .type = type, .direction = direction, .in_place = true, .on_device = true};
        INFO(text(problem) << ", budget " << budget);
        const Tensor values = Random(2).tensor(problem.input_shape(), problem.input_type());
        const SharedArrays arrays = arrays_in_place(problem, on_card);
        arrays.input.write(values);
        Context({.backend = backend, .device_memory = budget})
            .plan(problem)
            .execute(arrays.input.data(), arrays.output.data());
        CHECK(relative_error(arrays.output.read(), direct_transform(problem, values)) <=
              tolerance(type, count(problem.shape)));
      }
    }
  }
}

GPU_TEST("Fused operations run on the card", "[device]") {
  const Field field{
      .shape = {24, 30, 28}, .type = GENERATE(Type::float32, Type::complex128), .on_device = true};
  const Tensor values = Random(3).tensor(field.shape, field.type);
  const Tensor gains = gains_of(field, Filter{.gaussian = 0.7});
  const Tensor taps = Random(4).tensor({3, 4, 5}, Type::float32);
  const Type tap_type = is_double(field.type) ? Type::float64 : Type::float32;
  const Array host_kernel(tap_type, taps);
  const Array card_kernel(tap_type, taps, {}, on_card);
  const Tensor filtered = direct_product(field, gains, values);
  const Tensor convolved = direct_convolution(values, taps, Boundary::reflect);
  const auto convolution = [&](const Array& kernel, bool kept) {
    return Convolution{kernel.data(), taps.shape, tap_type, Boundary::reflect, kept};
  };
  const std::vector<std::pair<Operation, const Tensor*>> cases{{Filter{.gaussian = 0.7}, &filtered},
                                                               {multiply_by(gains, backend), &filtered},
                                                               {convolution(host_kernel, false), &convolved},
                                                               {convolution(host_kernel, true), &convolved},
                                                               {convolution(card_kernel, false), &convolved}};
  for (const Index budget : {96 * KiB, GiB}) {
    Context context({.backend = backend, .device_memory = budget});
    for (const auto& [operation, expected] : cases) {
      const Plan plan = context.plan(field, operation);
      INFO(describe(plan.report()));
      const Array input(field.type, values, {}, on_card);
      const Array output(field.type, field.shape, {}, on_card);
      plan.enqueue(input.data(), output.data(), nullptr);
      plan.enqueue(input.data(), input.data(), nullptr);
      for (const Array& result : {output, input})
        CHECK(relative_error(result.read(), *expected) <= 4 * tolerance(field.type, count(field.shape)));
    }
    const Array input(field.type, values, {}, on_card);
    CHECK(relative_error(context.plan_spectrum(field).execute(input.data()),
                         direct_spectrum(field, {}, values)) <=
          8 * tolerance(field.type, count(field.shape)));
  }
}

GPU_TEST("What plans keep on the card counts against the budget, and serves unaligned arrays", "[device]") {
  const Field field{.shape = {24, 30, 28}, .on_device = true};
  const Tensor values = Random(3).tensor(field.shape, field.type);
  const Tensor taps = Random(4).tensor({13, 14, 15}, field.type);
  const Tensor convolved = direct_convolution(values, taps, Boundary::zero);
  const Options options{.backend = backend, .device_memory = 3 * MiB};
  Context context(options);
  std::vector<Plan> plans;
  for (int count = 0; count < 6; ++count) {
    const Array kernel(field.type, taps);
    const Task task(field, Convolution{kernel.data(), taps.shape, field.type, Boundary::zero, true});
    plans.push_back(context.plan(task));
    if (count == 0) check_memory(context, estimate(task, options));
    kernel.write(Random(5).tensor(taps.shape, field.type));
  }
  CHECK(plans.front().report().memory.host_bytes == 0);
  CHECK(plans.back().report().memory.host_bytes > 0);
  for (const Plan& plan : plans) {
    for (const bool shifted : {false, true}) {
      const Array array(field.type, values, {}, {Place::device, shifted});
      plan.enqueue(array.data(), array.data(), nullptr);
      CHECK(relative_error(array.read(), convolved) <= 4 * tolerance(field.type, count(field.shape)));
    }
  }
  // This one would take all of the budget.
  plans.push_back(context.plan(Problem{.shape = {96, 96, 96}}));
  const Index with_kept = context.memory().device_bytes;
  CHECK(with_kept <= options.device_memory);
  plans.clear();
  CHECK(context.memory().device_bytes < with_kept);
}

GPU_TEST("Two plans queue on two streams, share one workspace and allocate nothing", "[alone]") {
  Context context({.backend = backend, .device_memory = 2 * MiB});
  struct Queue {
    Problem problem;
    Plan plan;
    Tensor values;
    Array input;
    std::vector<Array> outputs{};
    std::shared_ptr<void> stream = gpu::make_stream();
  };
  std::vector<Queue> queues;
  for (const Shape& shape : {Shape{64, 60, 90}, Shape{50, 131, 48}}) {
    const Problem problem{
        .shape = shape, .type = Type::float32, .direction = Direction::inverse, .on_device = true};
    const Tensor values = Random(5).tensor(problem.input_shape(), problem.input_type());
    queues.push_back(
        {problem, context.plan(problem), values, Array(problem.input_type(), values, {}, on_card)});
    CHECK(queues.back().plan.report().memory.device_bytes > 0);
    for (int run = 0; run < 20; ++run)
      queues.back().outputs.emplace_back(problem.type, shape, Shape(), on_card);
  }
  CHECK(context.memory().host_bytes == 0);
  const Block busy(GiB, Place::device);
  gpu::finish();

  const Index free_before = gpu::free_bytes();
  // Both streams wait behind this, so that all their work is queued before any of it runs.
  for (int repeat = 0; repeat < 200; ++repeat) busy.wipe(GiB);
  for (int run = 0; run < 20; ++run) {
    for (const Queue& queue : queues)
      queue.plan.enqueue(queue.input.data(), queue.outputs[run].data(), queue.stream.get());
  }
  CHECK(gpu::free_bytes() == free_before);
  gpu::finish();
  for (const Queue& queue : queues) {
    const Tensor expected = direct_transform(queue.problem, queue.values);
    for (const Array& output : queue.outputs)
      CHECK(relative_error(output.read(), expected) <= tolerance(Type::float32, count(expected.shape)));
  }
}

GPU_TEST("Signed data on the card is refused for a deconvolution, and counts are not", "[device]") {
  const Field field{
      .shape = {12, 10, 14}, .type = GENERATE(Type::float32, Type::float64), .input_strides = {1, 170, 12}};
  const std::vector<double> psf(27, 1);
  const Plan plan = Context({.backend = backend}).plan(field, Deconvolution{psf.data(), {3, 3, 3}, 1});
  const Array output(field.type, field.shape, {}, on_card);
  const auto run = [&](double low) {
    const Tensor values(field.shape, [&](const Shape& at) { return at[0] % 2 == 0 ? low : 1; });
    return plan.execute(Array(field.type, values, field.input_strides, on_card).data(), output.data());
  };
  CHECK_NOTHROW(run(-0.8));
  CHECK_THROWS_WITH(run(-0.95), Says("signed data"));
}

GPU_TEST("A plan refuses arrays that break its promise", "[device]") {
  Context context({.backend = backend});
  const Array on_host(Type::complex64, Shape{8, 8});
  const Array array(Type::complex64, Shape{8, 8}, {}, on_card);
  const Plan plan = context.plan({.shape = {8, 8}, .on_device = true});
  CHECK_THROWS_WITH(plan.execute(on_host.data(), array.data()), Says("input is not in device memory"));
  CHECK_THROWS_WITH(plan.enqueue(array.data(), on_host.data(), nullptr),
                    Says("output is not in device memory"));
  CHECK_THROWS_WITH(context.plan({.shape = {8, 8}}).enqueue(array.data(), array.data(), nullptr),
                    Says("on_device"));
}

TEST_CASE("A plan for device arrays reserves no staging, and needs a GPU", "[cpu][contexts]") {
  const Problem problem{.shape = {256, 256, 256}, .type = Type::float32, .on_device = true};
  const Report report = estimate(problem, {.backend = Backend::cuda, .device_memory = GiB});
  CHECK(report.passes.size() == 1);
  CHECK(report.memory.host_bytes == 0);
  CHECK(report.memory.device_bytes == report.memory.workspace_bytes);
  CHECK_THROWS_AS(estimate(problem, {.backend = Backend::cpu}), InvalidArgument);
}

}  // namespace bigfft::test
