#pragma once

#include <memory>
#include <span>

#include "schedule/device_schedule.hpp"
#include "support/arena.hpp"

namespace bigfft::detail {

/// One tile's work: its box in the pass's source, and where its values come from and go to.
struct Tile {
  Box box;
  Pieces input;
  Pieces kernel;
  Pieces output;
};

/// The seconds for which a tile kept each stage busy.
struct StageTimes {
  double read = 0;
  double compute = 0;
  double write = 0;

  void add_to(PassReport& report) const {
    report.read_seconds += read;
    report.compute_seconds += compute;
    report.write_seconds += write;
  }
};

/// A pass made ready for an engine. It holds FFT plans but no buffers.
class Program {
 public:
  virtual ~Program() = default;

  /// Starts a sweep in `memory`: the pass's `bytes()` of the engine's arena.
  virtual void begin(std::byte* memory) = 0;
  /// Complete on return. Each lane has a thread of its own.
  virtual StageTimes process(int lane, const Tile& tile) = 0;
  /// Adds what the sweep has summed to `sums`.
  virtual void collect(std::span<double> sums) = 0;
  /// Called once, after `begin`: loads whatever would otherwise be allocated on first use.
  virtual void warm_up() = 0;
};

/// Runs steps on tiles: cuFFT on one GPU, or FFTW on the CPU's threads.
class Engine {
 public:
  virtual ~Engine() = default;

  virtual EngineModel model() = 0;
  virtual std::unique_ptr<Program> compile(const Pass& pass) = 0;
  /// The threads that run the lanes, and those for work on host memory.
  virtual ThreadPool& lane_threads() = 0;
  virtual ThreadPool& host_threads() = 0;

  /// Memory for tiles, and host memory that is quick to copy to them. Both throw OutOfMemory.
  virtual Buffer allocate_tiles(Index bytes) = 0;
  virtual Buffer allocate_near(Index bytes) { return allocate_host(bytes, host_threads()); }
  virtual Place tile_place() const { return Place::pageable; }
  virtual Place near_place() const { return Place::pageable; }
  /// Where the caller's bytes from `first` to `last` lie. Waits for work already queued on them.
  virtual Place locate(const std::byte* /*first*/, const std::byte* /*last*/) { return Place::pageable; }
  /// Held outside the budget.
  virtual Index overhead_bytes() const { return 0; }
  /// Called once a job's passes are compiled.
  virtual void drop_trial_plans() {}
};

/// Each throws InvalidArgument in a build without that engine.
std::unique_ptr<Engine> make_cpu_engine(int threads);
std::unique_ptr<Engine> make_cuda_engine(int gpu, int threads, Index staging_bytes);

}  // namespace bigfft::detail
