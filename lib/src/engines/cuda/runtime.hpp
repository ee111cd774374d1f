#pragma once

#include <cuda_runtime_api.h>

#include <memory>
#include <optional>
#include <string>

#include "engines/cuda/lines/card_lines.hpp"
#include "engines/gpus.hpp"

// Owners and error checks for the CUDA runtime.
namespace bigfft::detail {

/// Throws OutOfMemory or Error.
void check(cudaError_t status, const char* action);

/// Makes a GPU's primary context the thread's current one, and then restores the caller's.
class OnDevice {
 public:
  explicit OnDevice(int gpu);
  ~OnDevice();
  OnDevice(const OnDevice&) = delete;
  OnDevice& operator=(const OnDevice&) = delete;

 private:
  // What to restore: at most one is set.
  void* context_ = nullptr;
  std::optional<int> gpu_;
};

class Stream {
 public:
  Stream();
  operator cudaStream_t() const { return stream_.get(); }
  void wait() const { check(cudaStreamSynchronize(*this), "wait for the GPU"); }

 private:
  std::shared_ptr<CUstream_st> stream_;
};

class Event {
 public:
  explicit Event(unsigned flags);
  operator cudaEvent_t() const { return event_.get(); }
  void record(cudaStream_t stream) const { check(cudaEventRecord(*this, stream), "record an event"); }
  void wait() const { check(cudaEventSynchronize(*this), "wait for the GPU"); }
  double seconds_since(const Event& start) const;

 private:
  std::shared_ptr<CUevent_st> event_;
};

Index free_device_memory();
CardLimits card_limits(int gpu);
/// 90 for 9.0.
int compute_capability(int gpu);

/// A kernel that is compiled at run time, and ready to launch on the GPU that was current when it was made.
/// Its code stays loaded for the rest of the process.
class CompiledKernel {
 public:
  CompiledKernel() = default;
  /// Each block gets `shared_bytes` of dynamic shared memory.
  CompiledKernel(const std::string& source, const char* name, Index shared_bytes = 0);
  /// It has one argument.
  void launch(unsigned blocks, unsigned threads, void* argument, cudaStream_t stream) const;

 private:
  void* function_ = nullptr;
  int shared_bytes_ = 0;
};

}  // namespace bigfft::detail
