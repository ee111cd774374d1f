#include "execution/pass_runner.hpp"

#include <algorithm>
#include <numeric>

#include "support/spin.hpp"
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

/// The tiles of a share, numbered: those that the engines take in turn, and then the host's.
class DealtTiles {
 public:
  DealtTiles(const Pass& pass, const Deal& deal, const Box& share)
      : engines_(deal.engines), in_turn_(deal.for_engines(share), pass.tile) {
    if (deal.on_host) on_host_.emplace(deal.for_host(share), deal.on_host->tile);
  }

  Index in_turn() const { return in_turn_.count(); }
  int worker_of(Index tile) const { return tile < in_turn() ? static_cast<int>(tile % engines_) : engines_; }
  Box operator[](Index tile) const {
    return on_host_ && tile >= in_turn() ? (*on_host_)[tile - in_turn()] : in_turn_[tile];
  }

  /// One for each worker.
  std::vector<Sweep::Queue> queues() const {
    std::vector<Sweep::Queue> list(engines_);
    for (int engine = 0; engine < engines_; ++engine) list[engine] = {engine, in_turn(), engines_};
    if (on_host_) list.push_back({in_turn(), in_turn() + on_host_->count()});
    return list;
  }

 private:
  int engines_;
  Tiling in_turn_;
  std::optional<Tiling> on_host_;
};

}  // namespace

/// Holds a lane's memory: that of the last tile if it can, which is still in this core's cache.
class PassRunner::LaneLock {
 public:
  LaneLock(PassRunner& runner, std::vector<int>& free, int wanted) : runner_(runner), free_(free) {
    std::unique_lock lock = locked_awake(runner.mutex_);
    runner.lane_freed_.wait(lock, [&] { return !free.empty(); });
    std::iter_swap(std::min(std::ranges::find(free, wanted), free.end() - 1), free.end() - 1);
    lane_ = free.back();
    free.pop_back();
  }
  ~LaneLock() {
    const std::unique_lock lock = locked_awake(runner_.mutex_);
    free_.push_back(lane_);
    // Those who wait may want the lanes of different engines.
    runner_.lane_freed_.notify_all();
  }
  LaneLock(const LaneLock&) = delete;
  LaneLock& operator=(const LaneLock&) = delete;

  int lane() const { return lane_; }

 private:
  PassRunner& runner_;
  std::vector<int>& free_;
  int lane_;
};

PassRunner::PassRunner(Resources& resources, Team& team, std::vector<Worker> workers)
    : resources_(resources), team_(team), workers_(std::move(workers)), pass_(workers_[0].pass) {
  for (Worker& worker : workers_) {
    worker.free_lanes.resize(worker.pass.lanes);
    std::iota(worker.free_lanes.begin(), worker.free_lanes.end(), 0);
  }
}

int PassRunner::lanes_of(const Task& task, int worker) const {
  return worker == pass_.deal.engines && task.has_pageable ? pass_.deal.sure_host_lanes()
                                                           : workers_[worker].pass.lanes;
}

void PassRunner::run_tile(const Task& task, int worker, int wanted_lane, const Box& box) {
  const LaneLock held(*this, workers_[pass_.inner ? 0 : worker].free_lanes, wanted_lane);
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
  StageTimes spent = program(worker).process(held.lane(), tile);
  const double busy = clock.lap() / lanes_of(task, worker);
  for (std::size_t index = 0; index < pass_.ports.size(); ++index) {
    if (pass_.ports[index].written && pass_.ports[index].buffer)
      task.ports[index].sink->write(tile.ports[index]);
  }
  if (pass_.inner) spent = {read, spent.compute, clock.lap()};
  const std::unique_lock lock = locked_awake(mutex_);
  // Engines work side by side, so the stages of one tell of the pass.
  if (worker == 0 || pass_.inner) spent.add_to(task.report);
  std::vector<EngineReport>& engines = task.report.engines;
  if (pass_.inner && pass_.inner->passes.size() > 1) {
    for (EngineReport& engine : engines) engine.seconds += engine.tiles > 0 ? spent.compute : 0;
  } else if (!engines.empty()) {
    (worker < pass_.deal.engines ? engines[worker] : engines.back()).seconds += busy;
  }
}

Index PassRunner::run(const Task& task, const std::function<void()>& start,
                      const std::function<void()>& finish) {
  const DealtTiles tiles(pass_, task.first_engine_only ? Deal() : pass_.deal, task.share);
  const Index count = tiles.in_turn();
  // Tiles that make sums are finished for good only when those are saved, between two sweeps.
  Checkpointer* checkpointer = pass_.job.sums() == 0 && pass_.inner ? task.checkpointer : nullptr;
  const Index skipped = checkpointer != nullptr
                            ? std::clamp<Index>(checkpointer->finished_tiles() - task.earlier_tiles, 0, count)
                            : 0;
  Progress& progress = task.progress;
  const Index bytes_before = progress.bytes_done;
  const Index bytes = task.monitor && count > 0 ? pass_.bytes_read(task.share.shape()) : 0;
  // A checkpoint counts only tiles in buffers, and in their order, whichever engine takes them.
  const std::vector<Sweep::Queue> queues =
      pass_.inner ? std::vector{Sweep::Queue{skipped, count}} : tiles.queues();
  Sweep sweep(queues);
  const Stopwatch clock;
  Stopwatch since_save;
  const auto tick = [&](bool last) {
    if (checkpointer != nullptr && (last || is_time_to_save(clock, since_save))) {
      sweep.attempt([&] { checkpointer->save(task.earlier_tiles + sweep.finished()); });
      since_save.lap();
    }
    if (!task.monitor || sweep.failed()) return;
    const auto done = static_cast<long double>(std::min(sweep.finished(), count));
    progress.bytes_done = bytes_before + (bytes > 0 ? static_cast<Index>(done / count * bytes) : 0);
    sweep.attempt([&] { task.monitor(progress); });
  };

  const auto run_lane = [&](Index queue, Index lane, bool ticks) {
    const Resources::CallbackScope scope(resources_);
    sweep.run_lane(
        [&](Index tile) {
          run_tile(task, tiles.worker_of(tile), static_cast<int>(lane), tiles[tile]);
          if (ticks) tick(false);
        },
        queue);
  };

  sweep.attempt(start);
  tick(false);
  if (pass_.on_calling_thread) {
    const bool may_fail = team_.run_on_calling_thread(sweep, [&] {
      run_lane(0, 0, true);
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
  resources_.engine_threads().for_each(std::ssize(queues), [&](Index queue) {
    const Index lanes = std::min<Index>(lanes_of(task, static_cast<int>(queue)), queues[queue].end);
    workers_[queue].threads.for_each(lanes + supervisors, [&](Index thread) {
      if (thread < supervisors) return team_.supervise(sweep, [&] { tick(false); });
      run_lane(queue, thread - supervisors, queue == 0 && thread == 0);
      if (supervisors > 0) team_.end_lane();
    });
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
