// cuFFT is loaded at its first use, so that a build with CUDA also runs where cuFFT is not installed. Each
// function that the engine calls is defined here, and passes its arguments on.
#include "engines/cuda/cufft_library.hpp"

#include <cufftXt.h>
#include <dlfcn.h>
#include <fmt/format.h>

#include <bigfft/errors.hpp>

namespace bigfft::detail {
namespace {

struct CufftLibrary {
  void* handle = dlopen(fmt::format("libcufft.so.{}", CUFFT_VER_MAJOR).c_str(), RTLD_LAZY | RTLD_LOCAL);
  std::string failure =
      handle != nullptr
          ? ""
          : fmt::format("cannot load cuFFT, which comes with CUDA or with pip's bigfft[cuda]: {}", dlerror());
};

const CufftLibrary& cufft_library() {
  static const CufftLibrary library;
  return library;
}

void* cufft_symbol(const char* name) {
  if (cufft_library().handle == nullptr) throw Error(why_no_cufft());
  void* symbol = dlsym(cufft_library().handle, name);
  if (symbol == nullptr) throw Error(fmt::format("cuFFT lacks {}", name));
  return symbol;
}

}  // namespace

const std::string& why_no_cufft() { return cufft_library().failure; }

}  // namespace bigfft::detail

#define BIGFFT_CALL_CUFFT(name, ...)                                                                  \
  static auto* const loaded = reinterpret_cast<decltype(name)*>(bigfft::detail::cufft_symbol(#name)); \
  return loaded(__VA_ARGS__)

cufftResult cufftCreate(cufftHandle* plan) { BIGFFT_CALL_CUFFT(cufftCreate, plan); }

cufftResult cufftDestroy(cufftHandle plan) { BIGFFT_CALL_CUFFT(cufftDestroy, plan); }

cufftResult cufftSetAutoAllocation(cufftHandle plan, int allocate) {
  BIGFFT_CALL_CUFFT(cufftSetAutoAllocation, plan, allocate);
}

cufftResult cufftMakePlanMany64(cufftHandle plan, int rank, long long* n, long long* inembed,
                                long long istride, long long idist, long long* onembed, long long ostride,
                                long long odist, cufftType type, long long batch, std::size_t* workspace) {
  BIGFFT_CALL_CUFFT(cufftMakePlanMany64, plan, rank, n, inembed, istride, idist, onembed, ostride, odist,
                    type, batch, workspace);
}

cufftResult cufftSetStream(cufftHandle plan, cudaStream_t stream) {
  BIGFFT_CALL_CUFFT(cufftSetStream, plan, stream);
}

cufftResult cufftSetWorkArea(cufftHandle plan, void* area) {
  BIGFFT_CALL_CUFFT(cufftSetWorkArea, plan, area);
}

cufftResult cufftXtExec(cufftHandle plan, void* input, void* output, int direction) {
  BIGFFT_CALL_CUFFT(cufftXtExec, plan, input, output, direction);
}
