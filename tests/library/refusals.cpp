// Bad input gets a typed exception that names the cause, and nothing is written.
#include <cmath>
#include <limits>

#include "support/block.hpp"
#include "support/engines.hpp"

namespace bigfft::test {
namespace {

void check_refused(const char* cause, const std::function<void()>& call) {
  INFO("expected a refusal that says: " << cause);
  try {
    call();
    FAIL_CHECK("it was accepted");
  } catch (const InvalidArgument& refusal) {
    CHECK_THAT(refusal.what(), Says(cause));
  }
}

}  // namespace

ENGINE_TEST("Bad problems are refused by plan and by estimate", "[refusals]") {
  const Options options{.backend = backend, .device_memory = MiB};
  Context context(options);
  const auto refused = [&](const char* cause, const Problem& problem) {
    INFO(text(problem));
    check_refused(cause, [&] { context.plan(problem); });
    check_refused(cause, [&] { estimate(problem, options); });
  };
  constexpr Index huge = Index{1} << 32;
  refused("ax", {.shape = {}});
  refused("ax", {.shape = Shape(9, 2), .axes = {0}});
  refused("0", {.shape = {4, 0, 4}});
  refused("-4", {.shape = {4, -4}});
  refused("elements", {.shape = {huge, huge, huge}});
  refused("elements", {.shape = {std::numeric_limits<Index>::max()}});
  refused("axes", {.shape = {2, 3, 4, 5}});
  refused("axes", {.shape = {2, 3, 4, 5}, .axes = {0, 1, 2, 3}});
  refused("axis", {.shape = {4, 4}, .axes = {2}});
  refused("axis", {.shape = {4, 4}, .axes = {-3}});
  refused("twice", {.shape = {4, 4}, .axes = {1, -1}});
  refused("strides", {.shape = {4, 4}, .input_strides = {1}});
  refused("strides", {.shape = {4, 4}, .output_strides = {16, 4, 1}});
  refused("strides", {.shape = {4, 4}, .output_strides = {2, 1}});
  refused("strides", {.shape = {4, 4}, .output_strides = {0, 1}});
  refused("stride", {.shape = {4, 4}, .input_strides = {Index{1} << 62, 1}});
  refused("resize", {.shape = {4, 4}, .resize_from = {4}});
  refused("resize", {.shape = {4, 4}, .axes = {1}, .resize_from = {5, 4}});
  refused("0", {.shape = {4, 4}, .resize_from = {4, 0}});
  refused("innermost", {.shape = {4, 4}, .type = Type::float32, .axes = {1, 0}, .in_place = true});
  refused("interleaved", {.shape = {4, 4},
                          .type = Type::float32,
                          .input_strides = {18, 3},
                          .output_strides = {9, 3},
                          .in_place = true});
  refused("both arrays",
          {.shape = {4, 4}, .type = Type::float32, .output_strides = {5, 1}, .in_place = true});
  CHECK(context.memory().device_bytes == 0);
}

ENGINE_TEST("Bad operations are refused", "[refusals]") {
  Context context({.backend = backend, .device_memory = MiB});
  const Field field{.shape = {6, 8}};
  const auto refused = [&](const char* cause, const Field& of, const Operation& operation) {
    check_refused(cause, [&] { context.plan(of, operation); });
  };
  refused("sigma", field, Filter{.gaussian = -1});
  refused("sigma", field, Filter{.gaussian = NAN});
  refused("pass", field, Filter{.lowpass = -0.1});
  refused("pass", field, Filter{.highpass = NAN});
  refused("band", field, Filter{.lowpass = 0.1, .highpass = 0.2});
  refused("band", field, Filter{.lowpass = 0.2, .highpass = 0.2});
  refused("`gaussian` or `lowpass`", field, Filter{});
  refused("perator", field, Operator{});
  for (const auto& spacing : std::vector<std::vector<double>>{{0}, {1, -1}, {NAN}, {INFINITY}, {1, 1, 1}}) {
    refused("spacing", {.shape = field.shape, .spacing = spacing}, Poisson{});
    check_refused("spacing", [&] { context.plan_spectrum({.shape = field.shape, .spacing = spacing}); });
  }
  check_refused("bins", [&] { context.plan_spectrum(field, {.bins = -1}); });
  check_refused("bins", [&] { context.plan_spectrum(field, {.bins = Index{1} << 60}); });

  std::vector<float> kernel(18, 1);
  refused("kernel", field, Convolution{nullptr, {3, 3}});
  refused("kernel", field, Convolution{kernel.data(), {9}});
  refused("kernel", field, Convolution{kernel.data(), {3, 0}});
  refused("kernel", field, Convolution{kernel.data(), {3, 3}, Type::float64});
  refused("kernel", {.shape = field.shape, .axes = {1}}, Convolution{kernel.data(), {3, 3}});
  const std::vector<double> wide(9, 1);
  refused("kernel is float64", field, Convolution{wide.data(), {3, 3}});
  refused("points to float64", field, Convolution{wide.data(), {3, 3}, Type::float32});
  kernel[4] = NAN;
  std::vector<float> values(count(field.shape));
  check_refused("kernel", [&] {
    context.plan(field, Convolution{kernel.data(), {3, 3}}).execute(values.data(), values.data());
  });
}

ENGINE_TEST("Bad arrays are refused and left as they were", "[refusals]") {
  Context context({.backend = backend, .device_memory = MiB});
  const Plan complex = context.plan({.shape = {4, 6}});
  const Plan real = context.plan({.shape = {4, 6}, .type = Type::float32});
  const Plan in_place = context.plan({.shape = {4, 6}, .type = Type::float32, .in_place = true});
  const Plan transposing = context.plan({.shape = {4, 6}, .output_strides = {1, 4}});
  const SpectrumPlan spectrum = context.plan_spectrum({.shape = {4, 6}});
  const std::vector<std::complex<float>> original(100, {1, 2});
  auto values = original;
  auto* first = values.data();
  auto* second = first + 50;
  void* untyped = first;

  check_refused("null", [&] { complex.execute(nullptr, second); });
  check_refused("null", [&] { complex.execute(first, nullptr); });
  check_refused("null", [&] { spectrum.execute(nullptr); });
  check_refused("overlap", [&] { complex.execute(first, first + 1); });
  check_refused("overlap", [&] { complex.execute(first + 23, first); });
  check_refused("place", [&] { real.execute(untyped, untyped); });
  check_refused("place", [&] { in_place.execute(untyped, second); });
  check_refused("place", [&] { transposing.execute(first, first); });
  check_refused("float32", [&] { real.execute(first, second); });
  check_refused("float32", [&] { spectrum.execute(first); });
  check_refused("complex64", [&] { complex.execute(first, reinterpret_cast<double*>(second)); });
  check_refused("align",
                [&] { complex.execute(static_cast<void*>(static_cast<char*>(untyped) + 1), second); });
  CHECK(values == original);

  complex.execute(first, first + 24);
  CHECK(std::abs(values[24] - 24.0F * original[0]) < 1e-4);
}

GPU_TEST("Device memory is refused where host memory is due", "[refusals]") {
  const Block on_device(MiB, Place::device);
  check_refused("kernel is not in host memory", [&] {
    Context({.backend = backend}).plan(Field{.shape = {4, 4}}, Convolution{on_device.data(), {3, 3}});
  });
}

ENGINE_TEST("Bad options are refused", "[refusals]") {
  check_refused("threads", [&] { Context({.backend = backend, .threads = -1}).memory(); });
  check_refused("memory", [&] { Context({.backend = backend, .device_memory = -1}).memory(); });
  check_refused("memory", [&] { Context({.backend = backend, .host_memory = -1}).memory(); });
  check_refused("GPU", [&] { Context({.backend = Backend::cuda, .gpu = gpu_count()}).memory(); });
  check_refused("GPU 999", [&] { Context({.gpus = {999, 0}}).memory(); });
  check_refused("different GPUs", [&] { Context({.gpu = 1, .gpus = {0, 1}}).memory(); });
  if (gpu_count() == 0) {
    CHECK_THROWS_WITH(Context({.backend = Backend::cuda}),
                      Says("has no CUDA") || Says("found no driver") || Says("(cudaError"));
  }
  CHECK_THROWS_AS(next_fast_size(0), InvalidArgument);
  CHECK_THROWS_AS(previous_fast_size(-1), InvalidArgument);
  CHECK_THROWS_AS(next_fast_size(std::numeric_limits<Index>::max()), InvalidArgument);
  CHECK_THROWS_AS(allocate_pinned(-1), InvalidArgument);
  CHECK_THROWS_AS(allocate_pinned(Index{1} << 60), Error);
}

}  // namespace bigfft::test
