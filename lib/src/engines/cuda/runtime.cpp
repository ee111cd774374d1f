#include "engines/cuda/runtime.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <mutex>

#include <bigfft/errors.hpp>

#include "engines/cuda/cufft_library.hpp"
#include "expr/cuda/nvrtc.hpp"
#include "support/numbers.hpp"
#include "support/text.hpp"

namespace bigfft::detail {
namespace {

/// Found without linking the driver, so that the library loads where there is none.
template <class... Arguments>
auto driver_function(const char* name) {
  void* function = nullptr;
  check(cudaGetDriverEntryPointByVersion(name, &function, 12000, cudaEnableDefault), "query the driver");
  if (function == nullptr) throw Error(fmt::format("the CUDA driver lacks {}", name));
  return reinterpret_cast<int (*)(Arguments...)>(function);
}

struct Driver {
  int (*get_state)(int, unsigned*,
                   int*) = driver_function<int, unsigned*, int*>("cuDevicePrimaryCtxGetState");
  int (*get_context)(void**) = driver_function<void**>("cuCtxGetCurrent");
  int (*set_context)(void*) = driver_function<void*>("cuCtxSetCurrent");
  int (*load_library)(void**, const void*, void*, void*, unsigned, void*, void*, unsigned) =
      driver_function<void**, const void*, void*, void*, unsigned, void*, void*, unsigned>(
          "cuLibraryLoadData");
  int (*get_kernel)(void**, void*,
                    const char*) = driver_function<void**, void*, const char*>("cuLibraryGetKernel");
  int (*get_function)(void**, void*) = driver_function<void**, void*>("cuKernelGetFunction");
  int (*set_attribute)(void*, int, int) = driver_function<void*, int, int>("cuFuncSetAttribute");
  int (*launch)(void*, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, cudaStream_t,
                void**,
                void**) = driver_function<void*, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,
                                          unsigned, cudaStream_t, void**, void**>("cuLaunchKernel");
};

const Driver& driver() {
  static const Driver functions;
  return functions;
}

/// The driver's codes are the runtime's.
void check_driver(int status, const char* action) { check(static_cast<cudaError_t>(status), action); }

int attribute_of(int gpu, cudaDeviceAttr which) {
  int value = 0;
  check(cudaDeviceGetAttribute(&value, which, gpu), "identify the GPU");
  return value;
}

bool has_context(int gpu) {
  unsigned flags = 0;
  int active = 0;
  return driver().get_state(gpu, &flags, &active) == 0 && active != 0;
}

}  // namespace

void check(cudaError_t status, const char* action) {
  if (status == cudaSuccess) return;
  cudaGetLastError();
  const std::string message = fmt::format("CUDA could not {}: {}", action, cudaGetErrorString(status));
  if (status == cudaErrorMemoryAllocation) throw OutOfMemory(message);
  throw Error(message);
}

OnDevice::OnDevice(int gpu) {
  if (driver().get_context(&context_) != 0) context_ = nullptr;
  if (context_ == nullptr) {
    // Selecting a GPU makes a context on it, so one that was current only by default is not selected again.
    if (const int previous = current_gpu(); previous != gpu && has_context(previous)) gpu_ = previous;
  }
  check(cudaSetDevice(gpu), "select the GPU");
}

OnDevice::~OnDevice() {
  // The runtime takes its current GPU from the current context.
  if (context_ != nullptr) driver().set_context(context_);
  if (gpu_) cudaSetDevice(*gpu_);
}

Stream::Stream() {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "create a stream");
  stream_.reset(stream, cudaStreamDestroy);
}

Event::Event(unsigned flags) {
  cudaEvent_t event = nullptr;
  check(cudaEventCreateWithFlags(&event, flags), "create an event");
  event_.reset(event, cudaEventDestroy);
}

double Event::seconds_since(const Event& start) const {
  float milliseconds = 0;
  check(cudaEventElapsedTime(&milliseconds, start, *this), "read a timer");
  return milliseconds / 1e3;
}

Index free_device_memory() {
  std::size_t free = 0;
  std::size_t total = 0;
  check(cudaMemGetInfo(&free, &total), "read the GPU's free memory");
  return static_cast<Index>(free);
}

CardLimits card_limits(int gpu) {
  return {attribute_of(gpu, cudaDevAttrMaxSharedMemoryPerBlockOptin),
          attribute_of(gpu, cudaDevAttrMaxSharedMemoryPerMultiprocessor),
          attribute_of(gpu, cudaDevAttrMaxThreadsPerMultiProcessor)};
}

int compute_capability(int gpu) {
  return 10 * attribute_of(gpu, cudaDevAttrComputeCapabilityMajor) +
         attribute_of(gpu, cudaDevAttrComputeCapabilityMinor);
}

CompiledKernel::CompiledKernel(const std::string& source, const char* name, Index shared_bytes)
    : shared_bytes_(static_cast<int>(shared_bytes)) {
  static std::mutex mutex;
  static std::map<const char*, void*> libraries;
  const char* image = expr::compiled(source, compute_capability(current_gpu())).c_str();
  const std::scoped_lock lock(mutex);
  void*& library = libraries[image];
  if (library == nullptr)
    check_driver(driver().load_library(&library, image, nullptr, nullptr, 0, nullptr, nullptr, 0),
                 "load a formula's kernel");
  void* kernel = nullptr;
  check_driver(driver().get_kernel(&kernel, library, name), "load a formula's kernel");
  check_driver(driver().get_function(&function_, kernel), "load a formula's kernel");
  constexpr int most_dynamic_shared_bytes = 8;  // The driver's number for that attribute.
  if (shared_bytes > 0)
    check_driver(driver().set_attribute(function_, most_dynamic_shared_bytes, shared_bytes_),
                 "give a kernel its shared memory");
}

void CompiledKernel::launch(unsigned blocks, unsigned threads, void* argument, cudaStream_t stream) const {
  check_driver(
      driver().launch(function_, blocks, 1, 1, threads, 1, 1, shared_bytes_, stream, &argument, nullptr),
      "work on a tile");
}

int count_gpus() {
  int count = 0;
  if (cudaGetDeviceCount(&count) == cudaSuccess) return count > 0 && why_no_cufft().empty() ? count : 0;
  cudaGetLastError();
  return 0;
}

std::string why_no_gpu() {
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  if (status == cudaSuccess && count > 0) return why_no_cufft();
  cudaGetLastError();
  int driver_version = 0;
  cudaDriverGetVersion(&driver_version);
  // CUDA calls a missing driver an insufficient one.
  if (status == cudaErrorInsufficientDriver && driver_version == 0) return "CUDA found no driver";
  const cudaError_t reason = status == cudaSuccess ? cudaErrorNoDevice : status;
  return fmt::format("{}: {}", cudaGetErrorName(reason), cudaGetErrorString(reason));
}

int current_gpu() {
  int gpu = 0;
  check(cudaGetDevice(&gpu), "find the current GPU");
  return gpu;
}

Index default_gpu_budget(int gpu, Index processes) {
  const OnDevice device(gpu);
  const Index free = free_device_memory() / processes;
  // cuFFT's plans and code lie outside the budget.
  return std::max(free / 2, free - std::max(512 * MiB, free / 10));
}

bool is_integrated(int gpu) { return attribute_of(gpu, cudaDevAttrIntegrated) != 0; }

std::string gpu_identity(int gpu) {
  cudaDeviceProp properties{};
  check(cudaGetDeviceProperties(&properties, gpu), "identify the GPU");
  return {std::begin(properties.uuid.bytes), std::end(properties.uuid.bytes)};
}

Buffer pinned(const Buffer& memory, Index bytes) {
  // Registering huge pages that all cores have touched is five times as fast as cudaHostAlloc.
  check(cudaHostRegister(memory.get(), bytes, cudaHostRegisterPortable),
        fmt::format("pin {} of host memory", bytes_text(bytes)).c_str());
  return {memory.get(), [memory](std::byte* data) { cudaHostUnregister(data); }};
}

}  // namespace bigfft::detail
