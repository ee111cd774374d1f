// bigfft inside a program that has OpenMP threads, pins them, uses FFTW itself and forks.
#include <fftw3.h>
#include <sched.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <thread>

#include "support/engines.hpp"

extern "C" int omp_get_num_procs();

namespace bigfft::test {
namespace {

/// A length with a prime factor above 7 goes to FFTW.
bool sums_ones(Index length) {
  std::vector<std::complex<double>> values(length, 1);
  Context({.backend = Backend::cpu, .threads = 1})
      .plan({.shape = {length}, .type = Type::complex128})
      .execute(values.data(), values.data());
  return std::abs(values[0] - static_cast<double>(length)) < 1e-9;
}

int own_cpus() {
  cpu_set_t cpus{};
  sched_getaffinity(0, sizeof cpus, &cpus);
  return CPU_COUNT(&cpus);
}

int default_threads() { return Context({.backend = Backend::cpu}).options().threads; }

}  // namespace

TEST_CASE("A caller that OpenMP has pinned still gets all the cores") {
  Context context({.backend = Backend::cpu, .threads = 3, .device_memory = 64 * KiB});
  const std::thread::id caller = std::this_thread::get_id();
  std::atomic<int> cpus_of_a_worker = 0;
  std::atomic<int> threads_for_a_worker = 0;
  const Plan plan = context.plan(Field{.shape = {256, 256}}, [&](const SpectralTile&) {
    if (std::this_thread::get_id() != caller && cpus_of_a_worker == 0) {
      threads_for_a_worker = default_threads();
      cpus_of_a_worker = own_cpus();
    }
    while (cpus_of_a_worker == 0) std::this_thread::yield();
  });
  std::vector<float> values(count({256, 256}));
  plan.execute(values.data(), values.data());
  CHECK(cpus_of_a_worker == omp_get_num_procs());
  CHECK(default_threads() == threads_for_a_worker);
}

TEST_CASE("FFTW's arrays need no cast") {
  Context context({.backend = Backend::cpu});
  const fftw_complex wide[2] = {{1, 2}, {3, 5}};
  fftw_complex wide_result[2]{};
  context.plan({.shape = {2}, .type = Type::complex128}).execute(wide, wide_result);
  CHECK(wide_result[1][1] == -3);
  fftwf_complex narrow[2] = {{1, 2}, {3, 5}};
  context.plan({.shape = {2}, .type = Type::complex64}).execute(narrow, narrow);
  CHECK(narrow[1][1] == -3);
}

TEST_CASE("Threads make and destroy plans beside an FFTW that has no lock") {
  REQUIRE(fftw_init_threads() != 0);
  std::atomic<int> wrong = 0;
#pragma omp parallel for num_threads(4)
  for (int i = 0; i < 8000; ++i) wrong += sums_ones(i % 2 == 0 ? 1009 : 396) ? 0 : 1;
  CHECK(wrong == 0);
}

TEST_CASE("A child can plan although another thread was planning at the fork") {
  REQUIRE(sums_ones(11));
  std::atomic<bool> done = false;
  std::thread planner([&] {
    for (Index length = 1000; !done; ++length) sums_ones(length);
  });
  int failures = 0;
  for (int i = 0; i < 40 && failures == 0; ++i) {
    const pid_t child = fork();
    if (child == 0) {
      alarm(60);
      _exit(sums_ones(13) ? 0 : 1);
    }
    waitpid(child, &failures, 0);
  }
  done = true;
  planner.join();
  CHECK(failures == 0);
}

}  // namespace bigfft::test
