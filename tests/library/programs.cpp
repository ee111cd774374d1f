// Programs on the caller's arrays. tests/expr has the language itself.
#include "support/dense_store.hpp"
#include "support/engines.hpp"
#include "support/known_program.hpp"

namespace bigfft::test {

ENGINE_TEST("A program takes each stack as one array, and new numbers", "[programs]") {
  const KnownProgram known;
  const Shape strides = GENERATE(Shape{}, Shape{1200, 1, 9, 90});
  Task task(known.program);
  task.inputs = {Shape(), Shape(), strides};
  task.outputs = {strides};
  const Options options{.backend = backend, .device_memory = GENERATE(24 * KiB, 8 * MiB)};
  Context context(options);
  const Plan plan = context.plan(task);
  CHECK(estimate(task, options).memory.device_bytes == plan.report().memory.device_bytes);
  REQUIRE(plan.arrays().outputs.size() == 1);
  CHECK(plan.arrays().inputs.at(2).name == "u");
  CHECK(plan.arrays().outputs[0].name == "v");
  CHECK(plan.output_box().shape() == known.stack);
  CHECK(outline(task).arrays.outputs.at(0).box == plan.output_box());

  const Array ramp(Type::float64, known.ramp), u(Type::float64, known.u, strides);
  const Array v(Type::float64, known.stack, strides);
  const Results changed =
      plan.with({{"gain", 1}}).execute({nullptr, ramp.data(), u.data()}, {v.data()}).results;
  CHECK(relative_error(v.read(), known.v(1)) < 1e-12);
  CHECK_FALSE(changed.get<bool>("is_large"));
  const Results first = plan.execute({nullptr, ramp.data(), u.data()}, {u.data()}).results;
  CHECK(relative_error(u.read(), known.v(3)) < 1e-12);
  CHECK(first.get<double>("power") == Approx(0.5));
  CHECK(first.get<Complex>("turn") == Complex(0, 3));
  CHECK(first.get<bool>("is_large"));
  CHECK(v.gaps_intact());
  CHECK_THROWS_WITH(plan.with({{"loss", 1}}), Catch::Contains("loss"));
  CHECK_THROWS_WITH(plan.execute({u.data()}, {v.data()}), Catch::Contains("3 inputs"));
}

ENGINE_TEST("A program's stacks may be stores, of a narrower type too", "[programs]") {
  KnownProgram known;
  known.program.inputs[1].type = Type::float32;
  Context context({.backend = backend, .device_memory = 64 * KiB});
  CHECK_THROWS_WITH(context.plan(known.program), Catch::Contains("'ramp' is float32"));
  DenseStore ramp(Type::float32, known.ramp), u(Type::float64, known.u, {2, 3, 5, 11});
  DenseStore v(Type::float64, Tensor(known.stack), {1, 3, 5, 11});
  Task task(known.program);
  task.inputs = {Shape(), ramp, u};
  const Plan plan = context.plan(task);
  plan.execute({nullptr, ramp, u}, {v});
  CHECK(relative_error(v.tensor, known.v(3)) < 1e-12);
  plan.execute({nullptr, ramp, u}, {u});
  CHECK(relative_error(u.tensor, known.v(3)) < 1e-12);
}

ENGINE_TEST("A program needs no input, no output and no array at all", "[programs]") {
  Context context({.backend = backend});
  std::vector<float> ramp(6);
  context.plan(Program{.text = "a = 10 * x[0] + x[1]", .outputs = {"a"}, .shape = {2, 3}})
      .execute({}, {ramp.data()});
  CHECK(ramp == std::vector<float>{0, 1, 2, 10, 11, 12});
  const Plan sum = context.plan(Program{.text = "s = sum(x[0] + x[1])", .shape = {2, 3}});
  CHECK(sum.execute({}, {}).results.get<double>("s") == 9);
  const Program doubling{.text = "a = 1\nfor _ in range(n):\n  a = 2 * a", .numbers = {{"n", 3}}};
  CHECK(estimate(doubling).passes.empty());
  CHECK(context.plan(doubling).with({{"n", 5}}).execute({}, {}).results.get<double>("a") == 32);
}

GPU_TEST("A program on device arrays is queued with its new numbers", "[programs]") {
  KnownProgram known;
  known.program.text.resize(known.program.text.find("power"));
  known.program.outputs = {"v"};
  Task task(known.program);
  task.on_device = true;
  Context context({.backend = backend});
  const Placement card{Place::device};
  const Array ramp(Type::float64, known.ramp, {}, card), u(Type::float64, known.u, {}, card);
  const Array v(Type::float64, known.stack, {}, card);
  context.plan(task).with({{"gain", 5}}).enqueue({nullptr, ramp.data(), u.data()}, {v.data()}, nullptr);
  CHECK(relative_error(v.read(), known.v(5)) < 1e-12);
}

}  // namespace bigfft::test
