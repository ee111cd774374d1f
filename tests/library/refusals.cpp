// Bad input gets a typed exception that names the cause, and nothing is written.
#include <sys/mman.h>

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
  refused("filter", field, Filter{});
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

ENGINE_TEST("Memory that would fault is refused", "[refusals]") {
  constexpr Index bytes = 64 * KiB;
  void* mapping = mmap(nullptr, 3 * bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  REQUIRE(mapping != MAP_FAILED);
  const std::shared_ptr<void> owner(mapping, [](void* memory) { munmap(memory, 3 * bytes); });
  const auto at = [&](Index offset) -> void* { return static_cast<char*>(mapping) + offset; };
  void* writable = at(0);
  void* read_only = at(bytes);
  void* closed = at(2 * bytes);
  *static_cast<float*>(read_only) = 3;
  REQUIRE(mprotect(read_only, bytes, PROT_READ) == 0);
  REQUIRE(mprotect(closed, bytes, PROT_NONE) == 0);

  Context context({.backend = backend, .device_memory = MiB});
  const Plan plan = context.plan({.shape = {64, 128}});
  std::vector<std::complex<float>> values(count({64, 128}), 1);
  check_refused("read-only", [&] { plan.execute(values.data(), read_only); });
  check_refused("read-only", [&] { plan.execute(values.data(), at(8)); });
  check_refused("input is not in host memory", [&] { plan.execute(closed, writable); });
  check_refused("output is not in host memory", [&] { plan.execute(writable, closed); });
  check_refused("input is smaller", [&] { plan.execute(at(bytes + 8), writable); });
  check_refused("kernel is not in host memory", [&] {
    context.plan(Field{.shape = {4, 4}}, Convolution{closed, {3, 3}});
  });
  // Only an inverse real transform takes up the offer to overwrite.
  context.plan({.shape = {64, 128}, .overwrite_input = true}).execute(read_only, writable);
  CHECK(static_cast<std::complex<float>*>(writable)[77] == std::complex<float>(3));
  const Problem to_real{
      .shape = {64, 128}, .type = Type::float32, .direction = Direction::inverse, .overwrite_input = true};
  check_refused("input is read-only", [&] { context.plan(to_real).execute(read_only, writable); });
}

GPU_TEST("Device memory is refused where host memory is due", "[refusals]") {
  const Block on_device(MiB, Place::device);
  const Block pinned(MiB, Place::pinned);
  check_refused("kernel is not in host memory", [&] {
    Context({.backend = backend}).plan(Field{.shape = {4, 4}}, Convolution{on_device.data(), {3, 3}});
  });
  if (!is_present(Backend::cpu, "device memory on the CPU")) return;
  const Plan plan = Context({.backend = Backend::cpu}).plan({.shape = {8, 8}});
  check_refused("input is not in host memory", [&] { plan.execute(on_device.data(), pinned.data()); });
  check_refused("output is not in host memory", [&] { plan.execute(pinned.data(), on_device.data()); });
  CHECK_NOTHROW(plan.execute(pinned.data(), pinned.data()));
}

ENGINE_TEST("Bad options are refused", "[refusals]") {
  check_refused("threads", [&] { Context({.backend = backend, .threads = -1}).memory(); });
  check_refused("memory", [&] { Context({.backend = backend, .device_memory = -1}).memory(); });
  check_refused("memory", [&] { Context({.backend = backend, .host_memory = -1}).memory(); });
  check_refused("GPU", [&] { Context({.backend = Backend::cuda, .gpu = gpu_count()}).memory(); });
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
