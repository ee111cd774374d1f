#include "in_core.hpp"

#include <fftw3.h>

#ifdef BIGFFT_BENCH_CUFFT
#include <cufft.h>
#endif

#include "support/gpu.hpp"

namespace bigfft::bench {

#ifdef BIGFFT_BENCH_CUFFT
Transform plan_cufft(const Shape& shape, void* input, void* output) {
  const auto check = [](cufftResult status) {
    if (status != CUFFT_SUCCESS) throw Error("cuFFT failed with status " + std::to_string(status));
  };
  const Index bytes = count(shape) * size_of(Type::complex64);
  const auto array = gpu::allocate(bytes);
  cufftHandle handle = 0;
  check(cufftCreate(&handle));
  const std::shared_ptr<void> owner(nullptr, [handle](void*) { cufftDestroy(handle); });
  std::vector<long long> lengths(shape.begin(), shape.end());
  std::size_t workspace = 0;
  check(cufftMakePlanMany64(handle, static_cast<int>(lengths.size()), lengths.data(), nullptr, 1, 0, nullptr,
                            1, 0, CUFFT_C2C, 1, &workspace));
  return [=, owner = owner] {
    auto* values = static_cast<cufftComplex*>(array.get());
    gpu::copy(values, input, bytes);
    check(cufftExecC2C(handle, values, values, CUFFT_FORWARD));
    gpu::copy(output, values, bytes);
  };
}
#else
Transform plan_cufft(const Shape&, void*, void*) { throw Error("this build has no CUDA"); }
#endif

Transform plan_fftw(const Shape& shape, void* input, void* output, int threads, double plan_seconds) {
  const std::vector<int> lengths(shape.begin(), shape.end());
  fftwf_init_threads();
  fftwf_plan_with_nthreads(threads);
  fftwf_set_timelimit(plan_seconds);
  const std::shared_ptr<fftwf_plan_s> plan(
      fftwf_plan_dft(static_cast<int>(lengths.size()), lengths.data(), static_cast<fftwf_complex*>(input),
                     static_cast<fftwf_complex*>(output), FFTW_FORWARD, FFTW_MEASURE),
      fftwf_destroy_plan);
  // The library plans with the same FFTW, and must neither gain nor lose by this.
  fftwf_plan_with_nthreads(1);
  fftwf_set_timelimit(FFTW_NO_TIMELIMIT);
  fftwf_forget_wisdom();
  return [plan] { fftwf_execute(plan.get()); };
}

}  // namespace bigfft::bench
