// Sharing, budgets, reports and cancelling.
#include <malloc.h>

#include <algorithm>
#include <atomic>
#include <cstring>
#include <future>
#include <thread>

#include "support/engines.hpp"
#include "support/gpu.hpp"

namespace bigfft::test {
namespace {

/// A problem with its arrays and its right answer.
struct Exercise {
  Problem problem;
  Array input;
  Array output;
  Tensor expected;

  explicit Exercise(const Problem& given)
      : problem(given),
        input(given.input_type(), Random(1).tensor(given.input_shape(), given.input_type())),
        output(given.output_type(), given.output_shape()),
        expected(direct_transform(given, input.read())) {}

  Report run(const Plan& plan, const Monitor& monitor = {}) const {
    output.write(Tensor(expected.shape));
    return plan.execute(input.data(), output.data(), monitor);
  }
  bool is_solved_by(const Plan& plan) const {
    run(plan);
    return relative_error(output.read(), expected) <= tolerance(problem.type, count(problem.shape));
  }
};

/// In order of rising need, so that each plan makes its context grow.
std::vector<Exercise> four_exercises() {
  return {Exercise({.shape = {16, 12}}), Exercise({.shape = {20, 18, 15}, .type = Type::float32}),
          Exercise({.shape = {24, 20, 21}, .type = Type::float64, .direction = Direction::inverse}),
          Exercise({.shape = {32, 30, 37}, .type = Type::complex128})};
}

struct Interruption {};

}  // namespace

ENGINE_TEST("A context holds the largest need of its plans", "[contexts]") {
  const Options options{.backend = backend, .device_memory = 512 * KiB};
  Context context(options);
  CHECK(context.memory().device_bytes == 0);
  const auto exercises = four_exercises();
  std::vector<Plan> plans;
  Index largest = 0;
  for (const Exercise& exercise : exercises) {
    plans.push_back(context.plan(exercise.problem));
    largest = std::max(largest, estimate(exercise.problem, options).memory.device_bytes);
    CHECK(context.memory().device_bytes == largest);
    for (std::size_t at = 0; at < plans.size(); ++at) CHECK(exercises[at].is_solved_by(plans[at]));
  }
  CHECK(largest <= options.device_memory);
  CHECK(context.memory().device_bytes == largest);
}

ENGINE_TEST("Plans of one context are made and run from several threads", "[contexts]") {
  Context context({.backend = backend, .threads = 3, .device_memory = 128 * KiB});
  const Problem common{.shape = {18, 20, 22}};
  const Plan shared = context.plan(common);
  std::vector<std::future<bool>> results;
  for (const Exercise& exercise : four_exercises()) {
    results.push_back(std::async(std::launch::async, [&, exercise] {
      const Exercise on_shared(common);
      const Plan own = context.plan(exercise.problem);
      bool right = true;
      for (int run = 0; run < 5; ++run)
        right = exercise.is_solved_by(own) && on_shared.is_solved_by(shared) && right;
      return right;
    }));
  }
  for (auto& result : results) CHECK(result.get());
}

ENGINE_TEST("A plan outlives its context", "[contexts]") {
  const Exercise exercise({.shape = {12, 10, 14}});
  const Plan plan = Context({.backend = backend, .device_memory = 32 * KiB}).plan(exercise.problem);
  CHECK(exercise.is_solved_by(plan));
  CHECK(plan.problem().shape == exercise.problem.shape);
}

ENGINE_TEST("Default options are filled in", "[contexts]") {
  Context context({.backend = backend});
  CHECK(context.options().backend == backend);
  CHECK(context.options().threads >= 1);
  CHECK(context.options().device_memory > 0);
  CHECK(context.options().host_memory > 0);
  const Exercise exercise({.shape = {12, 10, 14}});
  CHECK(exercise.is_solved_by(context.plan(exercise.problem)));
  CHECK(context.memory().device_bytes < 16 * MiB);
  CHECK(Context().options().backend == (gpu_count() > 0 ? Backend::cuda : Backend::cpu));
}

ENGINE_TEST("The budget that a refusal names is the smallest that works", "[contexts]") {
  const Exercise exercise({.shape = {6, 1009}, .type = GENERATE(Type::float32, Type::complex128)});
  const Index smallest = smallest_budget(
      {.backend = backend}, [&](const Options& options) { estimate(exercise.problem, options); });
  CHECK(smallest % KiB == 0);
  CHECK(
      exercise.is_solved_by(Context({.backend = backend, .device_memory = smallest}).plan(exercise.problem)));

  Context short_of_it({.backend = backend, .device_memory = smallest - KiB});
  CHECK_THROWS_AS(short_of_it.plan(exercise.problem), BudgetTooSmall);
  const Exercise smaller({.shape = {6, 8}});
  CHECK(smaller.is_solved_by(short_of_it.plan(smaller.problem)));
}

ENGINE_TEST("The host budget that a refusal names works", "[contexts]") {
  const Exercise exercise({.shape = {24, 20, 30}, .type = Type::float64, .direction = Direction::inverse});
  Options options{.backend = backend, .device_memory = 32 * KiB, .host_memory = 1};
  try {
    Context(options).plan(exercise.problem);
    FAIL("a budget of one byte was accepted");
  } catch (const BudgetTooSmall& refusal) {
    CHECK(refusal.budget() == Budget::host);
    options.host_memory = refusal.smallest();
  }
  Context context(options);
  CHECK(exercise.is_solved_by(context.plan(exercise.problem)));
  check_memory(context, estimate(exercise.problem, options));
}

ENGINE_TEST("The report and the monitor account for every pass", "[contexts]") {
  const Exercise exercise({.shape = {32, 24, 20}});
  const Plan plan = Context({.backend = backend, .device_memory = 48 * KiB}).plan(exercise.problem);
  std::vector<Progress> seen;
  bool on_caller = true;
  const Report report =
      exercise.run(plan, [&, caller = std::this_thread::get_id()](const Progress& progress) {
        seen.push_back(progress);
        on_caller = on_caller && std::this_thread::get_id() == caller;
      });
  CHECK(on_caller);
  CHECK(report.backend == backend);
  CHECK(report.seconds > 0);
  REQUIRE(report.passes.size() == 2);
  std::vector<int> axes;
  for (const PassReport& pass : report.passes) {
    axes.insert(axes.end(), pass.axes.begin(), pass.axes.end());
    CHECK(pass.tiles > 1);
    CHECK(pass.tiles * count(pass.tile) >= count(exercise.problem.shape));
    CHECK(pass.bytes > 0);
    CHECK(pass.seconds > 0);
    CHECK_THAT(describe(report), Says(pass.description));
  }
  std::sort(axes.begin(), axes.end());
  CHECK(axes == std::vector{0, 1, 2});

  REQUIRE(seen.size() >= 2);
  CHECK(std::is_sorted(seen.begin(), seen.end(),
                       [](Progress a, Progress b) { return a.bytes_done < b.bytes_done; }));
  CHECK(seen.front().pass == 0);
  CHECK(seen.back().pass == 1);
  CHECK(seen.back().passes == 2);
  CHECK(seen.back().bytes_done == seen.back().bytes_total);
}

ENGINE_TEST("A monitor cancels by throwing and the plan runs again", "[contexts]") {
  const Exercise exercise({.shape = {32, 24, 20}, .type = Type::float64, .direction = Direction::inverse});
  const Plan plan = Context({.backend = backend, .device_memory = 48 * KiB}).plan(exercise.problem);
  for (const int pass : {0, 1}) {
    const auto in_pass = [pass](auto exception) {
      return [=](const Progress& progress) {
        if (progress.pass == pass) throw decltype(exception)(exception);
      };
    };
    CHECK_THROWS_AS(exercise.run(plan, in_pass(Cancelled("enough"))), Cancelled);
    CHECK(exercise.is_solved_by(plan));
    CHECK_THROWS_AS(exercise.run(plan, in_pass(Interruption{})), Interruption);
    CHECK(exercise.is_solved_by(plan));
  }
}

ENGINE_TEST("An operator that uses its own context is refused on every thread", "[contexts]") {
  Context context({.backend = backend, .threads = 4, .device_memory = 64 * KiB});
  std::atomic<int> answered = 0;
  const auto ask = [&](const SpectralTile&) {
    try {
      context.memory();
      ++answered;
    } catch (const InvalidArgument&) {
    }
  };
  std::vector<float> field(64 * 64 * 64);
  context.plan({.shape = {64, 64, 64}}, Operator(ask)).execute(field.data(), field.data());
  CHECK(answered == 0);
}

ENGINE_TEST("A large prime length is charged for its larger workspace", "[contexts]") {
  const auto workspace = [&](Index length) {
    return estimate(Problem{.shape = {length}}, {.backend = backend}).memory.workspace_bytes;
  };
  CHECK(workspace(100003) >= 2 * workspace(100000));
  CHECK(workspace(100003) >= 3 * 100003 * size_of(Type::complex64));
}

ENGINE_TEST("Pinned memory is zeroed", "[contexts]") {
  const Index bytes = backend == Backend::cuda ? 65 * MiB + 1 : 3 * MiB + 1;
  const auto memory = allocate_pinned(bytes);
  const auto* first = static_cast<const char*>(memory.get());
  CHECK(std::count(first, first + bytes, 0) == bytes);
}

GPU_TEST("Execution waits for work that the caller has queued", "[contexts]") {
  const Problem problem{.shape = {64, 64, 64}, .type = Type::float32, .norm = Norm::forward};
  const Plan plan = Context({.backend = backend, .device_memory = 512 * KiB}).plan(problem);
  const Block input(count(problem.shape) * size_of(problem.type), Place::device);
  const Block distraction(GiB, Place::device);
  const Array output(problem.output_type(), problem.output_shape());
  constexpr int byte = 0x3f;
  float constant = 0;
  std::memset(&constant, byte, sizeof constant);

  input.wipe(input.bytes());
  for (int repeat = 0; repeat < 100; ++repeat) distraction.wipe(GiB);
  gpu::queue_fill(input.data(), byte, input.bytes());
  plan.execute(input.data(), output.data());
  Tensor expected(problem.output_shape());
  expected.values[0] = constant;
  CHECK(relative_error(output.read(), expected) <= tolerance(problem.type, count(problem.shape)));
}

TEST_CASE("A huge job is estimated for CUDA with or without a GPU", "[cpu][contexts]") {
  const Problem problem{.shape = {4096, 4096, 4096}, .type = Type::float32};
  const Report report = estimate(problem, {.backend = Backend::cuda, .device_memory = 24 * GiB});
  CHECK(report.backend == Backend::cuda);
  CHECK(report.workspace_is_bound == (gpu_count() == 0));
  CHECK(report.passes.size() == 2);
  CHECK(report.memory.device_bytes <= 24 * GiB);
}

TEST_CASE("FFTW's tables for a long line are within the workspace", "[cpu][contexts]") {
  // A sanitizer's heap is not glibc's.
  if (sanitized) return;
  const auto heap = [] { return static_cast<Index>(mallinfo2().uordblks + mallinfo2().hblkhd); };
  const Field field{{GENERATE(1 << 21, 1594323, 3000000)}, GENERATE(Type::float32, Type::complex64)};
  const Array values(field.type, field.shape);
  Context context({.backend = Backend::cpu, .threads = 1});
  const Index before = heap();
  const Plan plan = context.plan(field, Filter{.gaussian = 1});
  plan.execute(values.data(), values.data());
  CHECK(heap() - before <= context.memory().workspace_bytes + MiB);
}

TEST_CASE("Fast sizes have no prime factor over 7", "[cpu][contexts]") {
  std::vector<Index> fast;
  for (Index length = 1; length <= 2048; ++length) {
    Index rest = length;
    for (const Index prime : {2, 3, 5, 7}) {
      while (rest % prime == 0) rest /= prime;
    }
    if (rest == 1) fast.push_back(length);
  }
  for (Index length = 1; length <= 2048; ++length) {
    REQUIRE(next_fast_size(length) == *std::lower_bound(fast.begin(), fast.end(), length));
    REQUIRE(previous_fast_size(length) == *--std::upper_bound(fast.begin(), fast.end(), length));
  }
  CHECK(next_fast_size(10983) == 11025);
  CHECK(next_fast_size((Index{1} << 40) - 1) == Index{1} << 40);
}

}  // namespace bigfft::test
