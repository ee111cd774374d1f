#include <dlfcn.h>
#include <fmt/format.h>
#include <unistd.h>

#include <cmath>
#include <filesystem>
#include <fstream>
#include <stdexcept>

#include "line_trial.hpp"

namespace bigfft::test {
namespace {

/// As much of CUDA as the kernels use. Each thread is a fiber, which gives way to the next at a barrier.
constexpr const char* cuda_on_fibers = R"(
#include <ucontext.h>
#define __CUDA_ARCH__ 900
#define __device__
#define __global__
#define __shared__
#define __grid_constant__
#define __forceinline__
#define __noinline__
#define __launch_bounds__(...)
#define __align__(bytes) alignas(bytes)
#define isfinite __builtin_isfinite
#define fmax __builtin_fmax
#define fmin __builtin_fmin
#define sqrt __builtin_sqrt
#define cos __builtin_cos
float fma(float a, float b, float c) { return __builtin_fmaf(a, b, c); }
double fma(double a, double b, double c) { return __builtin_fma(a, b, c); }
float fabs(float x) { return __builtin_fabsf(x); }
double fabs(double x) { return __builtin_fabs(x); }
float __int_as_float(int bits) { return __builtin_bit_cast(float, bits); }
int __float_as_int(float x) { return __builtin_bit_cast(int, x); }
int __double2hiint(double x) { return __builtin_bit_cast(long long, x) >> 32; }
double __hiloint2double(unsigned long long high, unsigned low) { return __builtin_bit_cast(double, high << 32 | low); }
float rough_reciprocal(float x) { return 1 / x; }
double rough_reciprocal(double x) { return __hiloint2double(__double2hiint(1 / x), 0); }
double __longlong_as_double(long long bits) { return __builtin_bit_cast(double, bits); }
template <class T> T atomicAdd(T* total, T value) { const T before = *total; *total += value; return before; }

struct { unsigned x; } threadIdx, blockIdx, gridDim;
ucontext_t scheduler, fibers[1024];
char stacks[1024][1 << 17];
const void* argument;
unsigned finished;
void __syncthreads() { swapcontext(&fibers[threadIdx.x], &scheduler); }

// False if the kernel wrote beyond its shared memory.
bool run(void (*thread)(), char* shared, long bytes, unsigned threads, unsigned blocks, bool falling) {
  gridDim.x = blocks;
  for (blockIdx.x = 0; blockIdx.x < blocks; ++blockIdx.x) {
    __builtin_memset(shared, -1, 2 * bytes + 16);
    for (unsigned i = 0; i < threads; ++i) {
      getcontext(&fibers[i]);
      fibers[i].uc_stack = {stacks[i], 0, sizeof(stacks[i])};
      fibers[i].uc_link = &scheduler;
      makecontext(&fibers[i], thread, 0);
    }
    for (finished = 0; finished == 0;) {
      for (unsigned i = 0; i < threads; ++i) {
        threadIdx.x = falling ? threads - 1 - i : i;
        swapcontext(&scheduler, &fibers[threadIdx.x]);
      }
    }
    for (long at = bytes; at < 2 * bytes + 16; ++at) {
      if (shared[at] != (char)-1) return false;
    }
  }
  return true;
}
)";

constexpr const char* entry_point = R"(
#define lines kernel{0}
namespace trial{0} {{
{1}
Pair<double> shared[{2} / 8 + 2];
extern "C" bool run{0}(const void* words, unsigned blocks, bool falling) {{
  argument = words;
  return run([] {{ lines(*(const Arguments*)argument), ++finished; }}, (char*)shared, {2}, THREADS, blocks, falling);
}}
}}
#undef lines
#undef FETCHES_AHEAD
)";

void* compiled_for_cpu(const std::vector<LineTrial>& trials) {
  const std::string stem = std::filesystem::temp_directory_path() / fmt::format("bigfft-lines-{}", getpid());
  std::ofstream file(stem + ".cpp");
  file << cuda_on_fibers;
  for (std::size_t i = 0; i < trials.size(); ++i)
    file << fmt::format(fmt::runtime(entry_point), i, trials[i].kernel().source(),
                        trials[i].kernel().shared_bytes());
  file.close();
  const std::string command = fmt::format(
      "'{0}' -std=c++17 -w -shared -fPIC -fsanitize=alignment,bounds -fsanitize-undefined-trap-on-error "
      "'{1}.cpp' -o '{1}.so'",
      BIGFFT_CXX_COMPILER, stem);
  void* library =
      std::system(command.c_str()) == 0 ? dlopen((stem + ".so").c_str(), RTLD_NOW | RTLD_LOCAL) : nullptr;
  if (library == nullptr) throw std::runtime_error("could not compile and load " + stem + ".cpp");
  for (const char* ending : {".cpp", ".so"}) std::filesystem::remove(stem + ending);
  return library;
}

}  // namespace

std::vector<double> emulated_errors(const std::vector<LineTrial>& trials) {
  void* library = compiled_for_cpu(trials);
  std::vector<double> errors(trials.size());
  for (std::size_t i = 0; i < trials.size(); ++i) {
    const auto run = reinterpret_cast<bool (*)(const void*, unsigned, bool)>(
        dlsym(library, fmt::format("run{}", i).c_str()));
    for (const bool falling : {false, true}) {
      std::vector<std::byte> memory = trials[i].memory();
      const detail::CardLines::Launch launch = trials[i].launch(memory.data());
      const bool stayed_within = run(launch.argument.data(), launch.blocks, falling);
      errors[i] = std::max(errors[i], stayed_within ? trials[i].error(std::move(memory)) : HUGE_VAL);
    }
  }
  dlclose(library);
  return errors;
}

}  // namespace bigfft::test
