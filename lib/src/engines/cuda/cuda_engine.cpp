#include <fmt/format.h>

#include "engines/cuda/link.hpp"
#include "engines/cuda/tile_in_flight.hpp"
#include "engines/cuda/tile_kernels.hpp"
#include "engines/engine.hpp"
#include "support/text.hpp"

namespace bigfft::detail {
namespace {

/// What the programs of one engine share.
struct Gpu {
  int number;
  Stream compute{};
  std::mutex compute_mutex{};
  FftPlans plans{compute};
  std::unique_ptr<Link> link{};
  Index overhead_bytes = 0;

  /// Counts what `work` takes of the GPU's memory as overhead.
  template <class Work>
  void charge(const Work& work) {
    const OnDevice on(number);
    const Index before = free_device_memory();
    work();
    overhead_bytes = std::max<Index>(0, overhead_bytes + before - free_device_memory());
  }
};

/// The start and end of a tile's stage on its stream. A lane sleeps while it waits for the end, which
/// leaves its core to the staging copies.
struct Stage {
  Event start{cudaEventDefault};
  Event end{cudaEventBlockingSync};
  double seconds() const { return end.seconds_since(start); }
};

class CudaProgram : public Program {
 public:
  CudaProgram(Gpu& gpu, const Pass& pass)
      : gpu_(gpu),
        steps_(pass.steps),
        tile_(pass.tile),
        layout_(steps_, tile_, [&](const LineBatch& batch) { return gpu.plans.workspace_bytes(batch); }),
        lanes_(pass.lanes) {
    for (const auto* list : {&layout_.batches, &layout_.kernel_batches}) {
      for (const LineBatch& batch : *list) plans_[batch] = batch.length > 1 ? gpu.plans.get(batch) : nullptr;
    }
  }

  void begin(std::byte* memory) override {
    shared_ = {memory, memory + layout_.spare_bytes(), gpu_.compute};
    sums_ = reinterpret_cast<double*>(shared_.workspace + layout_.workspace_bytes);
    slots_ = memory + layout_.footprint().shared_bytes;
    if (layout_.sums_bytes == 0) return;
    const OnDevice on(gpu_.number);
    check(cudaMemsetAsync(sums_, 0, layout_.sums_bytes, gpu_.compute), "clear the sums");
  }

  void warm_up() override {
    gpu_.charge([&] {
      check(cudaMemsetAsync(slots_, 0, layout_.footprint().lane_bytes, gpu_.compute), "clear a tile");
      queue_steps(slots_, {box_of(tile_), {}, {}, {}}, false);
      gpu_.compute.wait();
    });
  }

  StageTimes process(int lane, const Tile& tile) override {
    const OnDevice on(gpu_.number);
    try {
      return run_tile(lanes_[lane], slots_ + lane * layout_.footprint().lane_bytes, tile);
    } catch (...) {
      // No copy may still touch the caller's arrays when the exception arrives.
      cudaDeviceSynchronize();
      throw;
    }
  }

  void collect(std::span<double> sums) override {
    const OnDevice on(gpu_.number);
    std::vector<double> part(sums.size());
    check(cudaMemcpyAsync(part.data(), sums_, sums.size_bytes(), cudaMemcpyDeviceToHost, gpu_.compute),
          "fetch the sums");
    gpu_.compute.wait();
    std::get<Binning>(steps_.middle).merge(sums.data(), part.data());
  }

 private:
  struct Lane {
    Stage upload;
    Stage compute;
    Stage download;
  };

  View data_view(std::byte* slot, const Box& box) const {
    return dense_view(slot, steps_.input_type, box, Place::device);
  }
  View kernel_view(std::byte* slot, const Box& box) const {
    return steps_.has_kernel() ? data_view(slot + layout_.slot_bytes, steps_.kernel_box(box)) : View();
  }

  StageTimes run_tile(const Lane& lane, std::byte* slot, const Tile& tile) {
    Link& link = *gpu_.link;
    const auto upload = [&](const Pieces& pieces, const View& target) {
      for (const View& piece : pieces) {
        if (piece.place != Place::device) link.upload(piece, target.part(piece.box));
      }
    };
    lane.upload.start.record(link.upload_stream());
    upload(tile.input, data_view(slot, tile.box));
    upload(tile.kernel, kernel_view(slot, tile.box));
    lane.upload.end.record(link.upload_stream());

    View result;
    {
      const std::scoped_lock lock(gpu_.compute_mutex);
      check(cudaStreamWaitEvent(gpu_.compute, lane.upload.end), "order the streams");
      lane.compute.start.record(gpu_.compute);
      result = queue_steps(slot, tile, true);
      lane.compute.end.record(gpu_.compute);
    }
    // Waiting here, not in the stream, lets other lanes' chunks pass in the meantime.
    lane.compute.end.wait();

    lane.download.start.record(link.download_stream());
    for (const View& piece : tile.output) {
      if (piece.place != Place::device) link.download(result.part(piece.box), piece);
    }
    lane.download.end.record(link.download_stream());
    lane.download.end.wait();
    return {lane.upload.seconds(), lane.compute.seconds(), lane.download.seconds()};
  }

  TileInFlight gather(const Pieces& pieces, const View& target) const {
    for (const View& piece : pieces) {
      if (piece.place == Place::device) remap(piece, target.part(piece.box), gpu_.compute);
    }
    return {target, shared_};
  }

  void transform(TileInFlight& tile, const std::vector<AxisStep>& steps, Direction direction,
                 const LineBatch* batch) const {
    for (const AxisStep& step : steps) {
      tile.transform(step, direction, *batch, plans_.at(*batch).get());
      ++batch;
    }
  }

  View queue_steps(std::byte* slot, const Tile& tile, bool with_middle) const {
    TileInFlight kernel = gather(tile.kernel, kernel_view(slot, tile.box));
    if (steps_.has_kernel()) {
      transform(kernel, steps_.kernel_steps().forward, Direction::forward, layout_.kernel_batches.data());
      kernel.return_to_slot();
    }
    TileInFlight data = gather(tile.input, data_view(slot, tile.box));
    transform(data, steps_.forward, Direction::forward, layout_.batches.data());
    if (steps_.has_middle() && with_middle)
      apply_middle(steps_, data.view(), kernel.view(), sums_, gpu_.compute);
    transform(data, steps_.inverse, Direction::inverse, layout_.batches.data() + steps_.forward.size());
    if (steps_.has_output()) data.finish(steps_.scale);
    for (const View& piece : tile.output) {
      if (piece.place == Place::device) remap(data.view().part(piece.box), piece, gpu_.compute);
    }
    return data.view();
  }

  Gpu& gpu_;
  Steps steps_;
  Shape tile_;
  CudaLayout layout_;
  std::vector<Lane> lanes_;
  std::map<LineBatch, std::shared_ptr<FftPlan>> plans_;
  TileInFlight::Shared shared_{};
  double* sums_ = nullptr;
  std::byte* slots_ = nullptr;
};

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
      program = std::make_unique<CudaProgram>(gpu_, pass);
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
