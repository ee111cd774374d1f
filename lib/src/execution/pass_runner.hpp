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

/// Takes the tiles of one pass through reading, its program and writing. Each lane does one tile at a time on
/// a thread of its own, so the stages of different tiles overlap.
class PassRunner {
 public:
  PassRunner(Resources& resources, Team& team, const Pass& pass, std::unique_ptr<Program> program,
             ThreadPool& threads);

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
  };
  /// Collective. Calls `start` before the first tile and `finish` after the last, and returns how many an
  /// earlier run had done. Several threads may sweep at once, and then share the lanes.
  Index run(const Task& task, const std::function<void()>& start, const std::function<void()>& finish);

  const Pass& pass() const { return pass_; }
  Program& program() const { return *program_; }

 private:
  class LaneLock;
  void run_tile(const Task& task, int wanted_lane, const Box& box);

  Resources& resources_;
  Team& team_;
  const Pass& pass_;
  std::unique_ptr<Program> program_;
  ThreadPool& threads_;
  std::mutex mutex_;
  std::condition_variable lane_freed_;
  std::vector<int> free_lanes_;
};

}  // namespace bigfft::detail
