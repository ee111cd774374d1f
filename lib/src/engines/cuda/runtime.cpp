#include "engines/cuda/runtime.hpp"

#include <fmt/format.h>

#include <algorithm>

#include <bigfft/errors.hpp>

#include "support/numbers.hpp"
#include "support/text.hpp"

namespace bigfft::detail {
namespace {

bool has_context(int gpu) {
  // Asked of the driver without linking it, so that the library loads where there is none.
  static const auto get_state = [] {
    void* function = nullptr;
    check(cudaGetDriverEntryPointByVersion("cuDevicePrimaryCtxGetState", &function, 12000, cudaEnableDefault),
          "query the driver");
    return reinterpret_cast<int (*)(int, unsigned*, int*)>(function);
  }();
  unsigned flags = 0;
  int active = 0;
  return get_state(gpu, &flags, &active) == 0 && active != 0;
}

}  // namespace

void check(cudaError_t status, const char* action) {
  if (status == cudaSuccess) return;
  cudaGetLastError();
  const std::string message = fmt::format("CUDA could not {}: {}", action, cudaGetErrorString(status));
  if (status == cudaErrorMemoryAllocation) throw OutOfMemory(message);
  throw Error(message);
}

// Selecting a GPU makes a context on it, so one that was current only by default is not selected again.
OnDevice::OnDevice(int gpu)
    : previous_(current_gpu()), restores_(previous_ != gpu && has_context(previous_)) {
  check(cudaSetDevice(gpu), "select the GPU");
}

OnDevice::~OnDevice() {
  if (restores_) cudaSetDevice(previous_);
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

int count_gpus() {
  int count = 0;
  if (cudaGetDeviceCount(&count) == cudaSuccess) return count;
  cudaGetLastError();
  return 0;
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
