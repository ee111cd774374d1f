#include "engines/cuda/cuda_program.hpp"

#include "engines/cuda/tile_in_flight.hpp"
#include "engines/cuda/tile_kernels.hpp"

namespace bigfft::detail {
namespace {

/// The start and end of a tile's stage on its stream. A lane sleeps while it waits for the end, which
/// leaves its core to the staging copies.
struct TimedStage {
  Event start{cudaEventDefault};
  Event end{cudaEventBlockingSync};
  double seconds() const { return end.seconds_since(start); }
};

class CudaProgram : public Program {
 public:
  CudaProgram(Gpu& gpu, const Pass& pass)
      : gpu_(gpu),
        pass_(pass),
        formulas_(gpu, pass.job),
        layout_(pass, [&](const FftShape& shape) { return gpu.plans.workspace_bytes(shape); }),
        lanes_(pass.lanes) {
    for (const std::optional<LineBatch>& batch : layout_.batches)
      plans_.push_back(batch && batch->length > 1 ? gpu.plans.get(batch->shape()) : nullptr);
  }

  void begin(std::byte* memory, std::span<double> numbers) override {
    shared_slots_ = memory;
    workspace_ = memory + layout_.shared_slots * layout_.slot_bytes;
    lane_slots_ = memory + layout_.footprint().shared_bytes;
    formulas_.begin(workspace_ + layout_.workspace_bytes, numbers);
  }

  void warm_up() override {
    gpu_.charge([&] {
      check(cudaMemsetAsync(lane_slots_, 0, layout_.footprint().lane_bytes, gpu_.compute), "clear a tile");
      const Tile tile{box_of(pass_.tile), std::vector<Pieces>(pass_.ports.size())};
      TileInFlight flight = start(0, tile);
      queue_steps(flight, tile, false);
      gpu_.compute.wait();
    });
  }

  StageTimes process(int lane, const Tile& tile) override {
    const OnDevice on(gpu_.number);
    try {
      return pass_.device_arrays ? queue_tile(start(lane, tile), tile)
                                 : run_tile(lanes_[lane], start(lane, tile), tile);
    } catch (...) {
      // No copy may still touch the caller's arrays when the exception arrives.
      cudaDeviceSynchronize();
      throw;
    }
  }

  void end() override { formulas_.end(); }

 private:
  struct Lane {
    TimedStage upload;
    TimedStage compute;
    TimedStage download;
  };

  TileInFlight start(int lane, const Tile& tile) const {
    return {pass_,
            tile,
            layout_,
            {lane_slots_ + lane * layout_.footprint().lane_bytes, shared_slots_, workspace_, gpu_.stream}};
  }

  /// Calls body(piece, its place in a slot) for the pieces that are read or written, on the card or off it.
  template <class Body>
  void for_each_piece(const TileInFlight& flight, const Tile& tile, bool written, bool on_card,
                      const Body& body) const {
    for (std::size_t port = 0; port < tile.ports.size(); ++port) {
      if (pass_.ports[port].written != written) continue;
      for (const View& piece : tile.ports[port]) {
        if ((piece.place == Place::device) == on_card)
          body(piece, flight.view(pass_.ports[port].array).part(piece.box));
      }
    }
  }

  StageTimes queue_tile(TileInFlight flight, const Tile& tile) const {
    const auto transfer_host_pieces = [&](bool written) {
      for_each_piece(flight, tile, written, false, [&](const View& piece, const View& slot) {
        gpu_.transfer(pass_, piece, slot, written);
      });
    };
    transfer_host_pieces(false);
    queue_steps(flight, tile, true);
    transfer_host_pieces(true);
    gpu_.finish_tile();
    return {};
  }

  StageTimes run_tile(const Lane& lane, TileInFlight flight, const Tile& tile) {
    Link& link = *gpu_.link;
    lane.upload.start.record(link.upload_stream());
    for_each_piece(flight, tile, false, false, [&](const View& piece, const View& slot) {
      link.upload(piece, slot, link.upload_stream());
    });
    lane.upload.end.record(link.upload_stream());
    {
      const std::scoped_lock lock(gpu_.compute_mutex);
      check(cudaStreamWaitEvent(gpu_.compute, lane.upload.end), "order the streams");
      lane.compute.start.record(gpu_.compute);
      queue_steps(flight, tile, true);
      lane.compute.end.record(gpu_.compute);
    }
    // Waiting here, not in the stream, lets other lanes' chunks pass in the meantime.
    lane.compute.end.wait();

    lane.download.start.record(link.download_stream());
    for_each_piece(flight, tile, true, false, [&](const View& piece, const View& slot) {
      link.download(slot, piece, link.download_stream());
    });
    lane.download.end.record(link.download_stream());
    lane.download.end.wait();
    return {lane.upload.seconds(), lane.compute.seconds(), lane.download.seconds()};
  }

  void queue_steps(TileInFlight& flight, const Tile& tile, bool calls_functions) const {
    cudaStream_t stream = gpu_.stream;
    for_each_piece(flight, tile, false, true,
                   [&](const View& piece, const View& slot) { remap(piece, slot, stream); });
    const std::vector<Step>& steps = pass_.job.steps;
    for (int index = 0; index < std::ssize(steps); ++index) {
      const Step& step = steps[index];
      if (step.as<Transform>()) {
        flight.transform(index, plans_[index].get());
      } else if (step.as<Map>()) {
        flight.map(index, calls_functions);
      } else {
        flight.formula(index, formulas_);
      }
      flight.drop_dead(index);
    }
    flight.finish();
    for_each_piece(flight, tile, true, true,
                   [&](const View& piece, const View& slot) { remap(slot, piece, stream); });
  }

  Gpu& gpu_;
  const Pass& pass_;
  CardFormulas formulas_;
  CudaLayout layout_;
  std::vector<Lane> lanes_;
  std::vector<std::shared_ptr<FftPlan>> plans_;  ///< For each step.
  std::byte* shared_slots_ = nullptr;
  std::byte* workspace_ = nullptr;
  std::byte* lane_slots_ = nullptr;
};

}  // namespace

std::unique_ptr<Program> make_cuda_program(Gpu& gpu, const Pass& pass) {
  return std::make_unique<CudaProgram>(gpu, pass);
}

}  // namespace bigfft::detail
