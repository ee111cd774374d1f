#include "expr/cuda/nvrtc.hpp"

#include <cuda_runtime_api.h>
#include <dlfcn.h>
#include <fmt/format.h>
#include <nvrtc.h>

#include <algorithm>
#include <array>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include <bigfft/errors.hpp>

#include "expr/cuda/kernel_cache.hpp"

namespace bigfft::detail::expr {
namespace {

/// Without contraction, the arithmetic is the interpreter's to the last bit.
constexpr const char* arithmetic = "--fmad=false";

/// NVRTC is 100 MB, so only a process that compiles something loads it.
void* nvrtc_symbol(const char* name) {
  static void* const library = [] {
    const std::string file = fmt::format("libnvrtc.so.{}", CUDART_VERSION / 1000);
    void* opened = dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL);
    if (opened != nullptr) return opened;
    throw Error(fmt::format(
        "cannot load CUDA's compiler ({}); put {} beside cuFFT's library, or use the cpu back end", dlerror(),
        file));
  }();
  void* symbol = dlsym(library, name);
  if (symbol == nullptr) throw Error(fmt::format("CUDA's compiler NVRTC lacks {}", name));
  return symbol;
}

// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define BIGFFT_NVRTC(name) reinterpret_cast<decltype(name)*>(nvrtc_symbol(#name))

void check_nvrtc(nvrtcResult status) {
  if (status != NVRTC_SUCCESS)
    throw Error(
        fmt::format("CUDA could not compile a formula: {}", BIGFFT_NVRTC(nvrtcGetErrorString)(status)));
}

int newest_known_up_to(int capability) {
  int count = 0;
  check_nvrtc(BIGFFT_NVRTC(nvrtcGetNumSupportedArchs)(&count));
  std::vector<int> known(count);
  check_nvrtc(BIGFFT_NVRTC(nvrtcGetSupportedArchs)(known.data()));
  const auto after = std::ranges::upper_bound(known, capability);
  return after != known.begin() ? after[-1] : capability;
}

}  // namespace

std::string compile_with_nvrtc(const std::string& source, int capability) {
  const int target = newest_known_up_to(capability);
  const std::string architecture =
      fmt::format("-arch={}_{}", target == capability ? "sm" : "compute", target);
  const std::array options{architecture.c_str(), arithmetic, "-w"};
  nvrtcProgram program = nullptr;
  check_nvrtc(BIGFFT_NVRTC(nvrtcCreateProgram)(&program, source.c_str(), "formula.cu", 0, nullptr, nullptr));
  const std::shared_ptr<nvrtcProgram> owner(&program, BIGFFT_NVRTC(nvrtcDestroyProgram));
  const auto fetch = [&](auto* get_size, auto* get) {
    std::size_t size = 0;
    check_nvrtc(get_size(program, &size));
    std::string bytes(size, '\0');
    check_nvrtc(get(program, bytes.data()));
    return bytes;
  };
  if (BIGFFT_NVRTC(nvrtcCompileProgram)(program, options.size(), options.data()) != NVRTC_SUCCESS) {
    throw Error(
        fmt::format("CUDA could not compile a formula: {}",
                    fetch(BIGFFT_NVRTC(nvrtcGetProgramLogSize), BIGFFT_NVRTC(nvrtcGetProgramLog)).c_str()));
  }
  return target == capability ? fetch(BIGFFT_NVRTC(nvrtcGetCUBINSize), BIGFFT_NVRTC(nvrtcGetCUBIN))
                              : fetch(BIGFFT_NVRTC(nvrtcGetPTXSize), BIGFFT_NVRTC(nvrtcGetPTX));
}

const std::string& compiled(const std::string& source, int capability) {
  static std::mutex mutex;
  static std::map<std::string, std::string> known;
  const std::string key =
      fmt::format("CUDA {} for {} with {}\n{}", CUDART_VERSION, capability, arithmetic, source);
  std::unique_lock lock(mutex);
  if (const auto found = known.find(key); found != known.end()) return found->second;
  lock.unlock();
  std::string image =
      cached_on_disk(kernel_cache_folder(), key, [&] { return compile_with_nvrtc(source, capability); });
  lock.lock();
  return known.emplace(key, std::move(image)).first->second;
}

}  // namespace bigfft::detail::expr
