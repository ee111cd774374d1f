#pragma once

#include "execution/checkpointer.hpp"
#include "execution/resources.hpp"
#include "execution/team.hpp"

namespace bigfft::detail {

/// The store of an array, from whichever sides it can be used.
struct StoreRef {
  Source* source = nullptr;
  Sink* sink = nullptr;
};

/// Takes the tiles of one pass through reading, an engine and writing. Each lane does one tile at a time on
/// a thread of its own, so the stages of different tiles overlap.
class PassRunner {
 public:
  /// One engine's part in the pass.
  struct Worker {
    const Pass& pass;  ///< With the tiles of that engine.
    std::unique_ptr<Program> program;
    ThreadPool& threads;
    std::vector<int> free_lanes{};
  };
  /// Those that take tiles in turn come first, and then the host's cores. All tiles in buffers go through the
  /// lanes of the first.
  PassRunner(Resources& resources, Team& team, std::vector<Worker> workers);

  /// One sweep of the pass.
  struct Task {
    const Box& share;
    std::vector<StoreRef> ports{};
    std::byte* buffers;  ///< The pass's `bytes()` of the host arena, if it has buffers.
    Checkpointer* checkpointer;
    Index earlier_tiles;  ///< Of the passes before, as the checkpointer counts them.
    Progress& progress;
    const Monitor& monitor;
    PassReport& report;  ///< Its times are added to this.
    bool first_engine_only = false;
    bool has_pageable = false;
  };
  /// Collective. Calls `start` before the first tile and `finish` after the last, and returns how many an
  /// earlier run had done. Several threads may sweep at once, and then share the lanes.
  Index run(const Task& task, const std::function<void()>& start, const std::function<void()>& finish);

  const Pass& pass() const { return pass_; }
  int workers() const { return static_cast<int>(workers_.size()); }
  Program& program(int worker = 0) const { return *workers_[worker].program; }

 private:
  class LaneLock;
  int lanes_of(const Task& task, int worker) const;
  void run_tile(const Task& task, int worker, int wanted_lane, const Box& box);

  Resources& resources_;
  Team& team_;
  std::vector<Worker> workers_;
  const Pass& pass_;
  std::mutex mutex_;
  std::condition_variable lane_freed_;
};

}  // namespace bigfft::detail
