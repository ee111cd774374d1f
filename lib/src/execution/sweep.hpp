#pragma once

#include <condition_variable>
#include <exception>
#include <functional>
#include <mutex>
#include <set>
#include <vector>

#include <bigfft/types.hpp>

namespace bigfft::detail {

/// Hands a pass's tiles to lanes, in order. Each lane reads, computes and writes one tile at a time on a
/// thread of its own, so the stages of different tiles overlap.
class Sweep {
 public:
  /// Tiles before `first` are finished already.
  Sweep(Index first, Index count) : Sweep(std::vector{Queue{first, count}}) {}
  /// The tiles that one engine's lanes take.
  struct Queue {
    Index next = 0;
    Index end = 0;
    Index step = 1;
  };
  /// Together they have each tile once, from the first one's `next` on.
  explicit Sweep(std::vector<Queue> queues) : queues_(std::move(queues)), finished_(queues_[0].next) {}

  /// Runs a queue's tiles until there are no more or the sweep stops. An exception stops it.
  void run_lane(const std::function<void(Index)>& run_tile, std::size_t queue = 0);
  /// Runs `work` on a thread that is not a lane; an exception stops the sweep.
  void attempt(const std::function<void()>& work);
  /// No more tiles start.
  void stop();

  /// Waits at most `timeout` for the last tile in flight; true if no tile runs or will.
  bool wait(std::chrono::microseconds timeout);
  /// All tiles before this one are finished.
  Index finished();
  int running_lanes();
  bool failed();
  void rethrow();

 private:
  std::mutex mutex_;
  std::condition_variable idle_;
  std::vector<Queue> queues_;
  bool stopped_ = false;
  Index finished_;
  std::set<Index> finished_early_;
  int running_ = 0;
  std::exception_ptr error_;
};

}  // namespace bigfft::detail
