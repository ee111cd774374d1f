#pragma once

#include <iostream>

#include "support/array.hpp"
#include "support/catch.hpp"
#include "support/random.hpp"
#include "support/reference.hpp"

// clang-format off
#define ENGINE_CASE(body, engine, name, tags) TEST_CASE(name, tags) { if (is_present(engine, name)) body(engine); }
#define ENGINE_TEST_AS(body, name, tags)                       \
  static void body(Backend);                                   \
  ENGINE_CASE(body, Backend::cpu, "CPU: " name, "[cpu]" tags)  \
  ENGINE_CASE(body, Backend::cuda, "GPU: " name, "[gpu]" tags) \
  static void body(Backend backend)
#define GPU_TEST_AS(body, name, tags)                          \
  static void body(Backend);                                   \
  ENGINE_CASE(body, Backend::cuda, "GPU: " name, "[gpu]" tags) \
  static void body(Backend backend)
// clang-format on

/// A test case for each engine, with `backend` in scope.
#define ENGINE_TEST(name, tags) ENGINE_TEST_AS(INTERNAL_CATCH_UNIQUE_NAME(engine_test_), name, tags)
#define GPU_TEST(name, tags) GPU_TEST_AS(INTERNAL_CATCH_UNIQUE_NAME(gpu_test_), name, tags)

namespace bigfft::test {

inline constexpr std::array all_types{Type::float32, Type::float64, Type::complex64, Type::complex128};
inline constexpr std::array both_directions{Direction::forward, Direction::inverse};

/// Catch2 2 cannot skip, so this prints the line by which CTest marks a test as skipped.
inline bool is_present(Backend backend, const char* test) {
  const bool present = backend == Backend::cuda ? gpu_count() > 0 : BIGFFT_HAS_CPU_ENGINE;
  if (!present) std::cout << "SKIPPED: " << test << " (that engine is not available)\n";
  return present;
}

/// Each cuFFT plan takes long to make, so the GPU gets fewer random cases.
inline int random_cases(Backend backend, int on_cpu) {
  return backend == Backend::cuda ? on_cpu / 10 : trials(on_cpu);
}

/// The smallest device budget for what `estimator(options)` plans, as the library's refusal names it.
template <class Estimator>
Index smallest_budget(Options options, const Estimator& estimator) {
  options.device_memory = 1;
  try {
    estimator(options);
  } catch (const BudgetTooSmall& refusal) {
    REQUIRE(refusal.budget() == Budget::device);
    return refusal.smallest();
  }
  throw std::logic_error("a budget of one byte was accepted");
}

/// Any threads, and a budget from the smallest that works to several times the array's bytes.
template <class Estimator>
Options random_options(Random& random, Backend backend, Index bytes, const Estimator& estimator) {
  Options options{.backend = backend, .threads = random.pick({1, 2, 3, 5})};
  const Index smallest = smallest_budget(options, estimator);
  options.device_memory =
      random.one_in(5) ? smallest : random.log_between(smallest, 2 * smallest + 8 * bytes);
  return options;
}

inline Placement random_placement(Random& random, Backend backend) {
  return {all_places.at(random.between(0, backend == Backend::cuda ? 2 : 1)), random.one_in(3)};
}

inline std::string text(const Options& options, Placement input = {}, Placement output = {}) {
  const auto text_of = [](Placement placement) {
    return std::string(placement.shifted ? "shifted " : "") + name_of(placement.place);
  };
  return std::to_string(options.threads) + " threads, budget " + std::to_string(options.device_memory) +
         ", " + text_of(input) + " to " + text_of(output);
}

/// A context that holds one plan takes what the estimate said, and no more than its budget.
inline void check_memory(const Context& context, const Report& estimated) {
  const Memory taken = context.memory();
  CHECK(taken.device_bytes <= context.options().device_memory);
  CHECK(taken.host_bytes <= context.options().host_memory);
  CHECK(taken.workspace_bytes <= taken.device_bytes);
  CHECK(taken.device_bytes == estimated.memory.device_bytes);
  CHECK(taken.workspace_bytes == estimated.memory.workspace_bytes);
  CHECK(taken.host_bytes == estimated.memory.host_bytes);
}

}  // namespace bigfft::test
