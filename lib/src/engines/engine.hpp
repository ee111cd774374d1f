#pragma once

#include <memory>
#include <span>

#include <bigfft/errors.hpp>

#include "geometry/copy.hpp"
#include "schedule/setting.hpp"
#include "support/arena.hpp"

namespace bigfft::detail {

/// One tile's work: its box in the pass's domain, and where the values of each port come from or go to.
struct Tile {
  Box box;
  std::vector<Pieces> ports;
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

  /// Starts a sweep in `memory`, the pass's `bytes()` of the engine's arena. Its formulas read the job's
  /// `numbers` as they are now, and `end` adds to those what it has summed.
  virtual void begin(std::byte* memory, std::span<double> numbers) = 0;
  /// Complete on return. Each lane has a thread of its own. A tile's outputs may be the memory of its inputs.
  virtual StageTimes process(int lane, const Tile& tile) = 0;
  virtual void end() = 0;
  /// Called once, after `begin`: loads whatever would otherwise be allocated on first use.
  virtual void warm_up() = 0;
};

/// Runs steps on tiles: cuFFT on one GPU, or FFTW on the CPU's threads.
class Engine {
 public:
  virtual ~Engine() = default;

  virtual EngineModel model() = 0;
  /// The pass must outlive its program.
  virtual std::unique_ptr<Program> compile(const Pass& pass) = 0;
  /// The threads that run the lanes, and those for work on host memory.
  virtual ThreadPool& lane_threads() = 0;
  virtual ThreadPool& host_threads() = 0;

  /// Memory for tiles, and host memory that is quick to copy to them. Both throw OutOfMemory.
  virtual Buffer allocate_tiles(Index bytes) = 0;
  virtual Buffer allocate_near(Index bytes) { return allocate_host(bytes, host_threads()); }
  virtual Place tile_place() const { return Place::pageable; }
  virtual Place near_place() const { return Place::pageable; }
  /// Where the caller's bytes from `first` to `last` lie.
  virtual Place locate(const std::byte* /*first*/, const std::byte* /*last*/) { return Place::pageable; }
  /// Between an array in the engine's own memory and a near buffer, beside any lanes. Complete on return.
  virtual void copy_now(const View& from, const View& to) { copy(from, to); }
  /// Waits for all work that is queued on the engine's device, the caller's too.
  virtual void wait_for_device() {}
  /// Until `end_queue`, passes on the card only queue their work, on this stream. If it uses the arenas, it
  /// follows all work that was queued so before. True if a graph captures it, with the arenas' addresses.
  virtual bool begin_queue(void* /*stream*/, bool /*uses_arenas*/) { return false; }
  virtual void end_queue() noexcept {}
  /// Waits for the work that was queued so.
  virtual void wait_for_queue() noexcept {}
  /// Held outside the budget.
  virtual Index overhead_bytes() const { return 0; }
  /// Called once a job's passes are compiled.
  virtual void drop_trial_plans() {}
};

/// Calls a map's function. `views` has one for each array of the job.
void call_function(const Job& job, const Step& step, const std::vector<View>& views, void* stream);

/// Those of `arrays`, from `views` for all of the job's.
std::vector<View> views_of(const std::vector<int>& arrays, const std::vector<View>& views);

/// Each throws InvalidArgument in a build without that engine.
std::unique_ptr<Engine> make_cpu_engine(int threads);
std::unique_ptr<Engine> make_cuda_engine(int gpu, ThreadPool& host_threads, Index staging_bytes);

}  // namespace bigfft::detail
