#include "execution/array_plan.hpp"
#include "operations/shared/convolution_steps.hpp"
#include "operations/task.hpp"
#include "support/catch.hpp"

using namespace bigfft;
using namespace bigfft::detail;

#ifdef BIGFFT_HAS_CPU_ENGINE
TEST_CASE("a loop may read its carried array with a halo, in the pass that makes the next") {
  const Field field{{300, 200}, Type::float64};
  constexpr Index rounds = 3;
  // Each round moves the array by one row and one column.
  const std::vector<double> kernel{0, 0, 0, 0, 0, 0, 0, 0, 1};
  Call call = call_of({field, Convolution{kernel.data(), {3, 3}, {}, Boundary::wrap}});
  const ConvolutionSteps steps(field, {3, 3}, Boundary::wrap, "kernel");
  Job& job = call.job = {};
  const int current = job.carry(job.input({field.shape, field.type, "input"}));
  job.begin_loop({rounds});
  const int next =
      steps.apply(job, current, steps.transform_kernel(job, job.input({{3, 3}, field.type, "kernel"})));
  job.end_loop({next});
  job.output(next);

  std::vector<double> before(product(field.shape));
  for (Index at = 0; at < std::ssize(before); ++at) before[at] = static_cast<double>(at);
  std::vector<double> after(before.size());
  const Input input = before.data();
  const Output output = after.data();
  for (const Index budget : {32 * KiB, 256 * KiB, 16 * MiB}) {
    ArrayPlan plan(
        std::make_shared<Resources>(Options{.backend = Backend::cpu, .threads = 2, .device_memory = budget}),
        call);
    plan.execute({&input, 1}, {&output, 1}, {});
    double error = 0;
    for (Index at = 0; at < std::ssize(before); ++at)
      error += std::abs(after[(at / 200 + rounds) % 300 * 200 + (at + rounds) % 200] - before[at]);
    CHECK(error < 1e-4);
  }
}

TEST_CASE("a formula's result may be read with a halo") {
  const Field field{{300, 200}, Type::float64};
  const std::vector<double> kernel{0, 0, 0, 0, 3, 0, 0, 0, 0};
  Call call = call_of({field, Convolution{kernel.data(), {3, 3}, {}, Boundary::wrap}});
  const ConvolutionSteps steps(field, {3, 3}, Boundary::wrap, "kernel");
  Job& job = call.job = {};
  const int given = job.input({field.shape, field.type, "input"});
  const int spectrum = steps.transform_kernel(job, job.input({{3, 3}, field.type, "kernel"}));
  const int ones = job.pointwise(
      "ones", {1}, {{.shape = field.shape, .type = field.type, .constant = GENERATE(false, true)}})[0];
  const int blurred = steps.apply(job, ones, spectrum);
  job.output(job.pointwise("product", job[blurred] * job[given]));

  const std::vector<double> before(product(field.shape), 2);
  std::vector<double> after(before.size());
  const Input input = before.data();
  const Output output = after.data();
  ArrayPlan(std::make_shared<Resources>(Options{.backend = Backend::cpu, .device_memory = 32 * KiB}), call)
      .execute({&input, 1}, {&output, 1}, {});
  const auto [lowest, highest] = std::ranges::minmax(after);
  CHECK(lowest == Approx(6));
  CHECK(highest == Approx(6));
}
#endif
