#include "execution/pass_runner.hpp"

#include <algorithm>
#include <numeric>

#include "support/stopwatch.hpp"

namespace bigfft::detail {
namespace {

/// Reads a box that may reach beyond the ends of a periodic array, as parts that each lie within it.
Pieces read_wrapped(Source& source, const View& buffer, const Shape& shape) {
  Box periods = buffer.box;
  for (std::size_t axis = 0; axis < shape.size(); ++axis)
    periods.begin[axis] = periods.begin[axis] < 0 ? -shape[axis] : 0;
  const Tiling images(periods, shape);
  Pieces pieces;
  std::byte* next = buffer.data;
  for (Index index = 0; index < images.count(); ++index) {
    const Shape origin = images[index].begin;
    const auto shifted = [&](Box box, Index sign) {
      for (std::size_t axis = 0; axis < shape.size(); ++axis) {
        box.begin[axis] += sign * origin[axis];
        box.end[axis] += sign * origin[axis];
      }
      return box;
    };
    const View part =
        dense_view(next, buffer.type, shifted(intersect(images[index], buffer.box), -1), buffer.place);
    if (part.box.size() == 0) continue;
    if (next != nullptr) next += part.bytes();
    for (const View& piece : source.read(part)) pieces.emplace_back(piece).box = shifted(piece.box, 1);
  }
  return pieces;
}

}  // namespace

/// Holds a lane's memory: that of the last tile if it can, which is still in this core's cache.
class PassRunner::LaneLock {
 public:
  LaneLock(PassRunner& runner, int wanted) : runner_(runner) {
    std::vector<int>& free = runner.free_lanes_;
    std::unique_lock lock(runner.mutex_);
    runner.lane_freed_.wait(lock, [&] { return !free.empty(); });
    std::iter_swap(std::min(std::ranges::find(free, wanted), free.end() - 1), free.end() - 1);
    lane_ = free.back();
    free.pop_back();
  }
  ~LaneLock() {
    const std::scoped_lock lock(runner_.mutex_);
    runner_.free_lanes_.push_back(lane_);
    runner_.lane_freed_.notify_one();
  }
  LaneLock(const LaneLock&) = delete;
  LaneLock& operator=(const LaneLock&) = delete;

  int lane() const { return lane_; }

 private:
  PassRunner& runner_;
  int lane_;
};

PassRunner::PassRunner(Resources& resources, Team& team, const Pass& pass, std::unique_ptr<Program> program,
                       ThreadPool& threads)
    : resources_(resources),
      team_(team),
      pass_(pass),
      program_(std::move(program)),
      threads_(threads),
      free_lanes_(pass.lanes) {
  std::iota(free_lanes_.begin(), free_lanes_.end(), 0);
}

void PassRunner::run_tile(const Task& task, int wanted_lane, const Box& box) {
  const LaneLock held(*this, wanted_lane);
  const Footprint& footprint = pass_.footprint;
  Stopwatch clock;
  Tile tile{box, {}};
  for (std::size_t index = 0; index < pass_.ports.size(); ++index) {
    const Port& port = pass_.ports[index];
    View buffer{.type = pass_.job.arrays[port.array].type, .box = pass_.box_in(port.array, box)};
    if (port.buffer) {
      buffer = dense_view(
          task.buffers + footprint.shared_bytes + held.lane() * footprint.lane_bytes + *port.buffer,
          buffer.type, buffer.box, resources_.engine().near_place());
    }
    const StoreRef& ends = task.ports[index];
    // The tiles of an outer pass come with their halos in place.
    const bool wraps = !pass_.nested && std::ranges::any_of(pass_.reach[port.array], &Reach::wraps);
    tile.ports.push_back(port.written ? ends.sink->prepare(buffer)
                         : wraps      ? read_wrapped(*ends.source, buffer, pass_.job.arrays[port.array].shape)
                                      : ends.source->read(buffer));
  }
  const double read = clock.lap();
  StageTimes spent = program_->process(held.lane(), tile);
  clock.lap();
  for (std::size_t index = 0; index < pass_.ports.size(); ++index) {
    if (pass_.ports[index].written && pass_.ports[index].buffer)
      task.ports[index].sink->write(tile.ports[index]);
  }
  if (pass_.inner) spent = {read, spent.compute, clock.lap()};
  const std::scoped_lock lock(mutex_);
  spent.add_to(task.report);
}

Index PassRunner::run(const Task& task, const std::function<void()>& start,
                      const std::function<void()>& finish) {
  const Tiling tiles(task.share, pass_.tile);
  // Sums are held in memory, so the tiles that make them are never finished for good.
  Checkpointer* checkpointer = pass_.job.sums() == 0 ? task.checkpointer : nullptr;
  const Index skipped =
      checkpointer != nullptr
          ? std::clamp<Index>(checkpointer->finished_tiles() - task.earlier_tiles, 0, tiles.count())
          : 0;
  Progress& progress = task.progress;
  const Index bytes_before = progress.bytes_done;
  const Index bytes = task.monitor && tiles.count() > 0 ? pass_.bytes_read(task.share.shape()) : 0;
  Sweep sweep(skipped, tiles.count());
  const Stopwatch clock;
  Stopwatch since_save;
  const auto tick = [&](bool last) {
    if (checkpointer != nullptr && (last || is_time_to_save(clock, since_save))) {
      sweep.attempt([&] { checkpointer->save(task.earlier_tiles + sweep.finished()); });
      since_save.lap();
    }
    if (!task.monitor || sweep.failed()) return;
    const auto done = static_cast<long double>(sweep.finished());
    progress.bytes_done = bytes_before + (bytes > 0 ? static_cast<Index>(done / tiles.count() * bytes) : 0);
    sweep.attempt([&] { task.monitor(progress); });
  };

  const auto run_lane = [&](Index lane, bool ticks) {
    const Resources::CallbackScope scope(resources_);
    sweep.run_lane([&](Index tile) {
      run_tile(task, static_cast<int>(lane), tiles[tile]);
      if (ticks) tick(false);
    });
  };

  sweep.attempt(start);
  tick(false);
  if (pass_.on_calling_thread) {
    const bool may_fail = team_.run_on_calling_thread(sweep, [&] {
      run_lane(0, true);
      tick(true);
      if (!sweep.failed()) sweep.attempt(finish);
    });
    if (may_fail) team_.together([&] { sweep.rethrow(); });
    task.report.seconds += clock.seconds();
    return skipped;
  }
  // Tiles in buffers may come from other ranks or take long, so the calling thread only supervises those.
  const int supervisors = pass_.inner ? 1 : 0;
  if (supervisors > 0) team_.open_arrays();
  threads_.for_each(std::min<Index>(pass_.lanes, tiles.count()) + supervisors, [&](Index thread) {
    if (thread < supervisors) return team_.supervise(sweep, [&] { tick(false); });
    run_lane(thread - supervisors, thread == 0);
    if (supervisors > 0) team_.end_lane();
  });
  const Stopwatch last_save;
  tick(true);
  if (checkpointer != nullptr) task.report.write_seconds += last_save.seconds();
  team_.together([&] {
    sweep.rethrow();
    finish();
  });
  task.report.seconds += clock.seconds();
  return skipped;
}

}  // namespace bigfft::detail
