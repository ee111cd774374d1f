#pragma once

#include <fftw3.h>
#include <fmt/format.h>
#include <pthread.h>

#include <memory>
#include <mutex>

#include <bigfft/errors.hpp>

#include "support/numbers.hpp"

// Null before FFTW 3.3.9.
extern "C" {
[[gnu::weak]] int fftw_planner_nthreads();   // NOLINT(readability-redundant-declaration)
[[gnu::weak]] int fftwf_planner_nthreads();  // NOLINT(readability-redundant-declaration)
}

namespace bigfft::detail {

/// A plan runs on any arrays that are aligned to this.
constexpr std::uintptr_t fftw_alignment = 16;

template <class Real>
struct FftwCalls;

#define BIGFFT_FFTW_CALLS(Real, prefix)                                  \
  template <>                                                            \
  struct FftwCalls<Real> {                                               \
    using Complex = prefix##_complex;                                    \
    using Plan = prefix##_plan;                                          \
    static constexpr auto make_safe = prefix##_make_planner_thread_safe; \
    static constexpr auto threads = prefix##_planner_nthreads;           \
    static constexpr auto set_threads = prefix##_plan_with_nthreads;     \
    static constexpr auto plan_complex = prefix##_plan_guru64_dft;       \
    static constexpr auto plan_from_real = prefix##_plan_guru64_dft_r2c; \
    static constexpr auto plan_to_real = prefix##_plan_guru64_dft_c2r;   \
    static constexpr auto run_complex = prefix##_execute_dft;            \
    static constexpr auto run_from_real = prefix##_execute_dft_r2c;      \
    static constexpr auto run_to_real = prefix##_execute_dft_c2r;        \
    static constexpr auto destroy = prefix##_destroy_plan;               \
  };
BIGFFT_FFTW_CALLS(float, fftwf)
BIGFFT_FFTW_CALLS(double, fftw)
#undef BIGFFT_FFTW_CALLS

/// Held while making or destroying a plan. FFTW's own lock is a dummy if the host program links fftw3_omp.
inline std::mutex& planner_mutex() {
  static std::mutex mutex;
  // A child that was forked while another thread planned would find it locked for ever.
  static std::once_flag once;
  std::call_once(
      once, [] { pthread_atfork([] { mutex.lock(); }, [] { mutex.unlock(); }, [] { mutex.unlock(); }); });
  return mutex;
}

template <class Real>
struct Fftw {
  using Calls = FftwCalls<Real>;
  using Complex = typename Calls::Complex;
  using Plan = typename Calls::Plan;

  /// One contiguous line, out of place, with its input destroyed.
  static std::shared_ptr<void> plan(Index length, bool real, Direction direction) {
    std::unique_lock lock(planner_mutex());
    // FFTW's own lock also covers a host program that plans while we do.
    static std::once_flag once;
    std::call_once(once, Calls::make_safe);
    // Each lane has a thread already, whatever count the host program has set for its own plans. A count
    // that cannot be read cannot be put back, and so is left alone.
    const int host_threads = Calls::threads != nullptr ? Calls::threads() : 1;
    if (host_threads > 1) Calls::set_threads(1);
    // Measured plans would differ from run to run, and so would the last bits of a resumed result. An
    // estimate looks at nothing but the arrays' alignment.
    const unsigned flags = FFTW_ESTIMATE | FFTW_DESTROY_INPUT;
    const fftw_iodim64 line{length, 1, 1};
    alignas(64) Complex in{};
    alignas(64) Complex out{};
    const bool forward = direction == Direction::forward;
    const int sign = forward ? FFTW_FORWARD : FFTW_BACKWARD;
    Plan made = !real     ? Calls::plan_complex(1, &line, 0, nullptr, &in, &out, sign, flags)
                : forward ? Calls::plan_from_real(1, &line, 0, nullptr, in, &out, flags)
                          : Calls::plan_to_real(1, &line, 0, nullptr, &in, out, flags);
    if (host_threads > 1) Calls::set_threads(host_threads);
    lock.unlock();
    if (made == nullptr) throw Error(fmt::format("FFTW cannot plan a transform of length {}", length));
    return {made, destroy};
  }

  static void destroy(Plan plan) {
    const std::scoped_lock lock(planner_mutex());
    Calls::destroy(plan);
  }

  static void execute(void* plan, bool real, Direction direction, Real* in, Real* out) {
    const auto typed = static_cast<Plan>(plan);
    auto* complex_in = reinterpret_cast<Complex*>(in);
    auto* complex_out = reinterpret_cast<Complex*>(out);
    if (!real) return Calls::run_complex(typed, complex_in, complex_out);
    if (direction == Direction::forward) return Calls::run_from_real(typed, in, complex_out);
    Calls::run_to_real(typed, complex_in, out);
  }
};

}  // namespace bigfft::detail
