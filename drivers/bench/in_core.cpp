#include "in_core.hpp"

#include <fftw3.h>

#ifdef BIGFFT_BENCH_CUFFT
#include <cufftXt.h>
#endif

#include "support/gpu.hpp"

namespace bigfft::bench {

#ifdef BIGFFT_BENCH_CUFFT
Transform plan_cufft(const Problem& problem, void* input, void* output, bool on_card) {
  const auto check = [](cufftResult status) {
    if (status != CUFFT_SUCCESS) throw Error("cuFFT failed with status " + std::to_string(status));
  };
  cufftHandle handle = 0;
  check(cufftCreate(&handle));
  const std::shared_ptr<void> owner(nullptr, [handle](void*) { cufftDestroy(handle); });
  // Any axes that are named are the last ones.
  const auto rank = static_cast<int>(problem.axes.empty() ? problem.shape.size() : problem.axes.size());
  std::vector<long long> lengths(problem.shape.end() - rank, problem.shape.end());
  const bool forward = problem.direction == Direction::forward;
  const std::array types = is_double(problem.type) ? std::array{CUFFT_Z2Z, CUFFT_D2Z, CUFFT_Z2D}
                                                   : std::array{CUFFT_C2C, CUFFT_R2C, CUFFT_C2R};
  const cufftType type = types[is_complex(problem.type) ? 0 : forward ? 1 : 2];
  std::size_t workspace = 0;
  check(cufftMakePlanMany64(handle, rank, lengths.data(), nullptr, 1, 0, nullptr, 1, 0, type,
                            count({problem.shape.begin(), problem.shape.end() - rank}), &workspace));
  const auto run = [=, owner = owner](void* from, void* to) {
    check(cufftXtExec(handle, from, to, forward ? CUFFT_FORWARD : CUFFT_INVERSE));
  };
  if (on_card) return [=] { run(input, output); };
  const Index input_bytes = count(problem.input_shape()) * size_of(problem.input_type());
  const Index output_bytes = count(problem.output_shape()) * size_of(problem.output_type());
  const auto from = gpu::allocate(input_bytes);
  const auto to = is_complex(problem.type) ? from : gpu::allocate(output_bytes);
  return [=] {
    gpu::queue_copy(from.get(), input, input_bytes, nullptr);
    run(from.get(), to.get());
    gpu::copy(output, to.get(), output_bytes);
  };
}
#else
Transform plan_cufft(const Problem&, void*, void*, bool) { throw Error("this build has no CUDA"); }
#endif

Transform plan_fftw(const Problem& problem, void* input, void* output, int threads, double plan_seconds) {
  const std::vector<int> lengths(problem.shape.begin(), problem.shape.end());
  const auto rank = static_cast<int>(lengths.size());
  auto* spectrum = static_cast<fftwf_complex*>(output);
  fftwf_init_threads();
  fftwf_plan_with_nthreads(threads);
  fftwf_set_timelimit(plan_seconds);
  const std::vector<fftwf_r2r_kind> cosines(rank, FFTW_REDFT10);
  const std::shared_ptr<fftwf_plan_s> plan(
      problem.kinds == std::vector{Kind::dct2}
          ? fftwf_plan_r2r(rank, lengths.data(), static_cast<float*>(input), static_cast<float*>(output),
                           cosines.data(), FFTW_MEASURE)
      : is_complex(problem.type)
          ? fftwf_plan_dft(rank, lengths.data(), static_cast<fftwf_complex*>(input), spectrum, FFTW_FORWARD,
                           FFTW_MEASURE)
          : fftwf_plan_dft_r2c(rank, lengths.data(), static_cast<float*>(input), spectrum, FFTW_MEASURE),
      fftwf_destroy_plan);
  // The library plans with the same FFTW, and must neither gain nor lose by this.
  fftwf_plan_with_nthreads(1);
  fftwf_set_timelimit(FFTW_NO_TIMELIMIT);
  fftwf_forget_wisdom();
  return [plan] { fftwf_execute(plan.get()); };
}

}  // namespace bigfft::bench
