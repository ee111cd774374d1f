#include <fmt/format.h>

#include <atomic>
#include <utility>

#include "engines/cuda/cuda_program.hpp"
#include "engines/cuda/layout.hpp"
#include "engines/cuda/tile_kernels.hpp"
#include "support/text.hpp"

namespace bigfft::detail {
namespace {

/// Lanes take turns on three streams, so one tile's upload, another's FFT and a third's download overlap.
class CudaEngine final : public Engine {
 public:
  CudaEngine(int gpu, ThreadPool& threads, Index staging_bytes)
      : host_threads_(threads),
        lane_threads_(cuda_model({}).tuning.lanes, ThreadPool::Size::fixed),
        staging_bytes_(staging_bytes),
        gpu_{gpu, {chosen_line_use(), card_limits(gpu)}} {}

  EngineModel model() override {
    const auto workspace = [this](const FftShape& shape) {
      if (!gpu_.plans.has_tried(shape)) gpu_.charge([&] { gpu_.plans.workspace_bytes(shape); });
      return gpu_.plans.workspace_bytes(shape);
    };
    return cuda_model(workspace, gpu_.line_rules);
  }

  std::unique_ptr<Program> compile(const Pass& pass) override {
    std::unique_ptr<Program> program;
    gpu_.charge([&] {
      if (!std::exchange(has_kernels_, true)) load_kernels();
      if (!gpu_.link && !pass.device_arrays)
        gpu_.link = std::make_unique<Link>(gpu_.number, host_threads_, staging_bytes_);
      program = make_cuda_program(gpu_, pass, host_threads_);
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
    const Place place = place_of(first);
    if (place == place_of(last)) return place;
    if (place == Place::device)
      throw InvalidArgument("a device array is smaller than its plan's shape needs");
    return Place::pageable;
  }

  void copy_now(const View& from, const View& to) override {
    const OnDevice on(gpu_.number);
    copy_unstaged(from, to, copies_);
    copies_.wait();
  }

  void wait_for_device() override {
    const OnDevice on(gpu_.number);
    check(cudaDeviceSynchronize(), "finish the work queued before this call");
  }

  bool begin_queue(void* stream, bool uses_arenas) override {
    on_device_.emplace(gpu_.number);
    gpu_.stream = static_cast<cudaStream_t>(stream);
    gpu_.queueing = true;
    orders_queue_ = false;
    if (!uses_arenas) return false;
    cudaStreamCaptureStatus capture = cudaStreamCaptureStatusNone;
    check(cudaStreamIsCapturing(gpu_.stream, &capture), "inspect the stream");
    capturing_ = capture != cudaStreamCaptureStatusNone;
    if (capturing_) was_captured_ = true;
    // An external wait becomes a node of the graph, so each launch follows the work queued before it.
    check(cudaStreamWaitEvent(gpu_.stream, queue_end_,
                              capturing_ ? cudaEventWaitExternal : cudaEventWaitDefault),
          "order the streams");
    orders_queue_ = true;
    return capturing_;
  }

  void end_queue() noexcept override {
    if (orders_queue_)
      cudaEventRecordWithFlags(queue_end_, gpu_.stream,
                               capturing_ ? cudaEventRecordExternal : cudaEventRecordDefault);
    has_queued_ = true;
    gpu_.stream = gpu_.compute;
    gpu_.queueing = false;
    on_device_.reset();
  }

  void wait_for_queue() noexcept override {
    try {
      if (has_queued_.exchange(false) || was_captured_) wait_for_device();
    } catch (const Error&) {
      // CUDA is shutting down, or has an error that its next call will report too.
    }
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

  ThreadPool& host_threads_;
  ThreadPool lane_threads_;
  Index staging_bytes_;
  Gpu gpu_;
  Stream copies_;
  bool has_kernels_ = false;
  std::optional<OnDevice> on_device_;  ///< While queueing.
  Event queue_end_{cudaEventDisableTiming};
  bool orders_queue_ = false;
  bool capturing_ = false;
  std::atomic<bool> has_queued_ = false;
  std::atomic<bool> was_captured_ =
      false;  ///< The caller may then queue work at any time, by launching the graph.
};

}  // namespace

std::unique_ptr<Engine> make_cuda_engine(int gpu, ThreadPool& host_threads, Index staging_bytes) {
  const OnDevice on(gpu);
  return std::make_unique<CudaEngine>(gpu, host_threads, staging_bytes);
}

}  // namespace bigfft::detail
