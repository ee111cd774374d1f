// Lines that are split, and convolutions in blocks.
#include "support/engines.hpp"

namespace bigfft::test {
namespace {

bool mentions(const Report& report, const char* words) {
  return describe(report).find(words) != std::string::npos;
}

}  // namespace

ENGINE_TEST("A line longer than the budget is split", "[transforms]") {
  const std::vector<Problem> problems{{.shape = {1536}},
                                      {.shape = {1536}, .type = Type::float64},
                                      {.shape = {2187}, .type = Type::float32, .norm = Norm::ortho},
                                      {.shape = {3, 1100}, .type = Type::float64, .norm = Norm::forward},
                                      {.shape = {1100, 3}, .type = Type::float32},
                                      {.shape = {1100, 3}, .type = Type::float64, .axes = {1, 0}},
                                      {.shape = {2, 1001, 3}, .type = Type::float64, .axes = {1}},
                                      {.shape = {3, 2 * 3 * 17 * 19}, .type = Type::float32, .axes = {1}},
                                      {.shape = {2, 1001, 3}, .type = Type::complex128, .axes = {1}}};
  Random random(1);
  for (const Problem& forward : problems) {
    for (Problem problem : {forward, forward.inverted()}) {
      problem.input_strides = random.strides(problem.input_shape());
      problem.output_strides = random.strides(problem.output_shape());
      const Tensor values = random.tensor(problem.input_shape(), problem.input_type());
      const Array input(problem.input_type(), values, problem.input_strides,
                        random_placement(random, backend));
      const Array output(problem.output_type(), problem.output_shape(), problem.output_strides,
                         random_placement(random, backend));
      const Options options{.backend = backend, .threads = 2, .device_memory = 8 * KiB};
      Context context(options);
      const Plan plan = context.plan(problem);
      INFO(text(problem) << '\n' << describe(plan.report()));
      CHECK(mentions(plan.report(), "twiddle"));
      check_memory(context, estimate(problem, options));
      plan.execute(input.data(), output.data());
      CHECK(relative_error(output.read(), direct_transform(problem, values)) <=
            tolerance(problem.type, count(problem.shape)));
      CHECK(output.gaps_intact());
      CHECK((input.read() == values));
    }
  }
}

ENGINE_TEST("A split line runs in place, whether or not its plan was told", "[transforms]") {
  for (const Problem& problem :
       {Problem{.shape = {1536}}, Problem{.shape = {1536}, .in_place = true},
        Problem{.shape = {2, 1536}, .type = Type::float64, .in_place = true},
        Problem{.shape = {2, 1536}, .type = Type::float64, .in_place = true}.inverted()}) {
    INFO(text(problem));
    const Tensor values = Random(2).tensor(problem.input_shape(), problem.input_type());
    const SharedArrays arrays = arrays_in_place(problem);
    arrays.input.write(values);
    const Plan plan = Context({.backend = backend, .device_memory = 8 * KiB}).plan(problem);
    plan.execute(arrays.input.data(), arrays.output.data());
    CHECK(relative_error(arrays.output.read(), direct_transform(problem, values)) <=
          tolerance(problem.type, count(problem.shape)));
  }
}

ENGINE_TEST(
    "A line of 2^32 points is planned in its output, and a prime one is refused with lengths that work",
    "[refusals]") {
  const Options options{.backend = backend, .threads = 2, .device_memory = 64 * MiB, .host_memory = GiB};
  const Report report = estimate(Problem{.shape = {Index{1} << 32}}, options);
  CHECK(report.passes.size() == 2);
  CHECK_THROWS_WITH(estimate(Problem{.shape = {100003}}, {.backend = backend, .device_memory = 256 * KiB}),
                    Says("100000 or 100352"));
  CHECK_THROWS_WITH(
      estimate(Problem{.shape = {100003, 131072}}, {.backend = backend, .device_memory = 256 * KiB}),
      Says("100003 has no factor"));
  CHECK_THROWS_WITH(
      estimate(Field{.shape = {1 << 22}}, Filter{.gaussian = 1}, {.backend = backend, .device_memory = MiB}),
      Says("only a plain DFT"));
}

ENGINE_TEST("A small kernel takes one pass, with any boundary", "[convolution]") {
  const Boundary boundary = GENERATE(Boundary::zero, Boundary::wrap, Boundary::reflect);
  const std::vector<std::pair<Field, Shape>> cases{
      {{.shape = {61, 70, 67}}, {3, 4, 2}},
      {{.shape = {301, 2, 250}, .type = Type::complex128, .axes = {0, 2}}, {6, 1, 5}},
      {{.shape = {50021}, .type = Type::float64}, {9}}};
  Random random(3);
  for (const auto& [field, taps] : cases) {
    const Tensor values = random.tensor(field.shape, field.type);
    const Tensor kernel = random.tensor(taps, field.type);
    const Array kernel_array(field.type, kernel);
    const Plan plan =
        Context({.backend = backend, .threads = 2, .device_memory = field.shape.size() > 1 ? MiB : 128 * KiB})
            .plan(field, Convolution{kernel_array.data(), taps, field.type, boundary});
    INFO(text(field) << '\n' << describe(plan.report()));
    if (backend == Backend::cpu || field.shape.size() == 1) CHECK(plan.report().passes.size() == 1);
    const Tensor expected = direct_convolution(values, kernel, boundary);
    const Array input(field.type, values, {}, random_placement(random, backend));
    const Array output(field.type, field.shape, {}, random_placement(random, backend));
    plan.execute(input.data(), output.data());
    plan.execute(input.data(), input.data());
    for (const Array& result : {output, input})
      CHECK(relative_error(result.read(), expected) <= 2 * tolerance(field.type, count(field.shape)));
  }
}

}  // namespace bigfft::test
