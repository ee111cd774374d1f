#include <fmt/format.h>

#include "engines/cuda/cuda_program.hpp"
#include "engines/cuda/tile_kernels.hpp"
#include "support/text.hpp"

namespace bigfft::detail {
namespace {

/// Lanes take turns on three streams, so one tile's upload, another's FFT and a third's download overlap.
class CudaEngine final : public Engine {
 public:
  CudaEngine(int gpu, int threads, Index staging_bytes)
      : host_threads_(threads),
        lane_threads_(cuda_model({}).tuning.lanes),
        staging_bytes_(staging_bytes),
        gpu_{gpu} {}

  EngineModel model() override {
    return cuda_model([this](const LineBatch& batch) {
      if (!gpu_.plans.has_tried(batch)) gpu_.charge([&] { gpu_.plans.workspace_bytes(batch); });
      return gpu_.plans.workspace_bytes(batch);
    });
  }

  std::unique_ptr<Program> compile(const Pass& pass) override {
    std::unique_ptr<Program> program;
    gpu_.charge([&] {
      if (!gpu_.link) {
        load_kernels();
        gpu_.link = std::make_unique<Link>(gpu_.number, host_threads_, staging_bytes_);
      }
      program = make_cuda_program(gpu_, pass);
    });
    return program;
  }

  void drop_trial_plans() override {
    gpu_.charge([&] { gpu_.plans.drop_trials(); });
  }
  Index overhead_bytes() const override { return gpu_.overhead_bytes; }
  ThreadPool& lane_threads() override { return lane_threads_; }
  ThreadPool& host_threads() override { return host_threads_; }

  Buffer allocate_tiles(Index bytes) override {
    const OnDevice on(gpu_.number);
    void* memory = nullptr;
    if (cudaMalloc(&memory, bytes) != cudaSuccess) {
      cudaGetLastError();
      throw OutOfMemory(
          fmt::format("cannot allocate {} on GPU {}, which has {} free; lower the device budget",
                      bytes_text(bytes), gpu_.number, bytes_text(free_device_memory())));
    }
    return {static_cast<std::byte*>(memory), cudaFree};
  }

  Buffer allocate_near(Index bytes) override {
    const OnDevice on(gpu_.number);
    return pinned(allocate_host(bytes, host_threads_), bytes);
  }
  Place tile_place() const override { return Place::device; }
  Place near_place() const override { return Place::pinned; }

  Place locate(const std::byte* first, const std::byte* last) override {
    const OnDevice on(gpu_.number);
    check(cudaDeviceSynchronize(), "finish the work queued before this call");
    const Place place = place_of(first);
    if (place == place_of(last)) return place;
    if (place == Place::device)
      throw InvalidArgument("a device array is smaller than its plan's shape needs");
    return Place::pageable;
  }

 private:
  Place place_of(const std::byte* address) const {
    cudaPointerAttributes attributes{};
    check(cudaPointerGetAttributes(&attributes, address), "inspect a pointer");
    if (attributes.type == cudaMemoryTypeUnregistered) return Place::pageable;
    if (attributes.type == cudaMemoryTypeHost) return Place::pinned;
    if (attributes.type == cudaMemoryTypeDevice && attributes.device != gpu_.number) {
      throw InvalidArgument(
          fmt::format("an array is on GPU {}, but the context uses GPU {}", attributes.device, gpu_.number));
    }
    return Place::device;
  }

  ThreadPool host_threads_;
  ThreadPool lane_threads_;
  Index staging_bytes_;
  Gpu gpu_;
};

}  // namespace

std::unique_ptr<Engine> make_cuda_engine(int gpu, int threads, Index staging_bytes) {
  const OnDevice on(gpu);
  return std::make_unique<CudaEngine>(gpu, threads, staging_bytes);
}

}  // namespace bigfft::detail
