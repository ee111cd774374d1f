#include "engines/cuda/cuda_program.hpp"

#include <thread>

#include "engines/cuda/card_launcher.hpp"
#include "support/stopwatch.hpp"

namespace bigfft::detail {
namespace {

/// The start and end of a tile's stage on its stream.
struct TimedStage {
  Event start{cudaEventDefault};
  Event end{cudaEventBlockingSync};
  double seconds() const { return end.seconds_since(start); }

  /// Waking takes as long as a small tile does. For a large one the lane sleeps, which leaves its core to the
  /// staging copies.
  void wait() const {
    constexpr double seconds_awake = 5e-4;
    const Stopwatch clock;
    while (cudaEventQuery(end) == cudaErrorNotReady && clock.seconds() < seconds_awake)
      std::this_thread::yield();
    end.wait();
  }
};

class CudaProgram : public Program {
 public:
  CudaProgram(Gpu& gpu, const Pass& pass, ThreadPool& threads)
      : gpu_(gpu),
        pass_(pass),
        lowered_(
            pass, [&](const FftShape& shape) { return gpu.plans.workspace_bytes(shape); }, gpu.line_rules),
        launcher_(gpu, pass, lowered_, threads),
        lanes_(lowered_.streams ? pass.lanes : 0) {}

  void begin(std::byte* memory, std::span<double> numbers) override {
    memory_ = memory;
    launcher_.begin(memory, numbers);
  }

  /// cuFFT loads its kernels on first use. The caller's arrays are not here yet, so only the transforms
  /// between slots can be tried.
  void warm_up() override {
    gpu_.charge([&] {
      for (const LaunchList& list : lowered_.lists) {
        const Tile tile{box_of(list.tile), {}};
        const TileWork work = lowered_.work_on(pass_, tile, memory_, 0);
        for (const Launch& launch : work.launches()) {
          if (launch.fft_shape() != nullptr && launch.locations[0].port < 0 && launch.locations[1].port < 0)
            work.run(launch, launcher_);
        }
      }
      gpu_.compute.wait();
    });
  }

  StageTimes process(int lane, const Tile& tile) override {
    const OnDevice on(gpu_.number);
    const TileWork work = lowered_.work_on(pass_, tile, memory_, lane);
    try {
      if (lowered_.streams) return stream(lanes_[lane], work, tile);
      const Stopwatch clock;
      queue(work);
      if (!gpu_.queueing) gpu_.compute.wait();
      return {0, clock.seconds(), 0};
    } catch (...) {
      // No copy may still touch the caller's arrays when the exception arrives.
      cudaDeviceSynchronize();
      throw;
    }
  }

  void end() override { launcher_.end(); }

 private:
  struct Lane {
    TimedStage upload;
    TimedStage compute;
    TimedStage download;
  };

  void queue(const TileWork& work) {
    for (const Launch& launch : work.launches()) work.run(launch, launcher_);
  }

  void cross_link(const TileWork& work, const Tile& tile, bool download, const TimedStage& stage) const {
    Link& link = *gpu_.link;
    cudaStream_t stream = download ? link.download_stream() : link.upload_stream();
    const bool works_alone = !pass_.nested && pass_.deal.engines == 1 && !pass_.deal.on_host;
    const Link::Cores cores = works_alone ? Link::Cores::idle : Link::Cores::busy;
    stage.start.record(stream);
    for (const Launch& launch : work.launches()) {
      const auto* transfer = std::get_if<Launch::Transfer>(&launch.action);
      if (transfer == nullptr || pass_.ports[transfer->port].written != download) continue;
      const Pieces& pieces = tile.ports[transfer->port];
      const View slot = as_on_link(work.view(launch.locations[0]), pieces);
      for (const View& piece : pieces) {
        if (piece.place == Place::device) continue;
        download ? link.download(slot.part(piece.box), piece, stream, cores)
                 : link.upload(piece, slot.part(piece.box), stream, cores);
      }
      if (download && is_integer(slot.type)) fetch_misfits(misfits_after(slot), *pieces[0].misfits);
    }
    stage.end.record(stream);
  }

  /// The link copies only the bits of values, and a copy to pageable memory is complete on return.
  void fetch_misfits(Index* on_card, Misfits& total) const {
    std::array<Index, 2> counts{};
    const auto bits_of = [](Index* pair, Place place) {
      return dense_view(reinterpret_cast<std::byte*>(pair), Type::float64, box_of({2}), place);
    };
    gpu_.link->download(bits_of(on_card, Place::device), bits_of(counts.data(), Place::pageable),
                        gpu_.link->download_stream());
    total.clipped += counts[0];
    total.not_finite += counts[1];
  }

  StageTimes stream(const Lane& lane, const TileWork& work, const Tile& tile) {
    cross_link(work, tile, false, lane.upload);
    {
      const std::scoped_lock lock(gpu_.compute_mutex);
      check(cudaStreamWaitEvent(gpu_.compute, lane.upload.end), "order the streams");
      lane.compute.start.record(gpu_.compute);
      queue(work);
      lane.compute.end.record(gpu_.compute);
    }
    // Waiting here, not in the stream, lets other lanes' chunks pass in the meantime.
    lane.compute.wait();
    cross_link(work, tile, true, lane.download);
    lane.download.wait();
    return {lane.upload.seconds(), lane.compute.seconds(), lane.download.seconds()};
  }

  Gpu& gpu_;
  const Pass& pass_;
  LoweredPass lowered_;
  CardLauncher launcher_;
  std::vector<Lane> lanes_;
  std::byte* memory_ = nullptr;
};

}  // namespace

std::unique_ptr<Program> make_cuda_program(Gpu& gpu, const Pass& pass, ThreadPool& threads) {
  return std::make_unique<CudaProgram>(gpu, pass, threads);
}

}  // namespace bigfft::detail
