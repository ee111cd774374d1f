#pragma once

#include <mutex>
#include <set>

#include <bigfft/bigfft.hpp>

#include "engines/engine.hpp"

namespace bigfft::detail {

/// Checks the options and settles the back end, the GPU and the threads. With `planning_only`, CUDA is
/// accepted where there is no GPU, and `gpu` is then unset.
Options settle_backend(Options options, bool planning_only);

/// What a Context is: an engine, and the two arenas that all its jobs share.
class Workshop {
 public:
  explicit Workshop(const Options& options, bool planning_only = false);

  const Options& options() const { return options_; }
  const EngineModel& model() const { return model_; }
  Engine& engine() const { return *engine_; }

  /// The figures for a job that takes this much of each arena.
  Memory memory_for(Index device_bytes, Index workspace_bytes, Index host_arena_bytes) const;
  /// Throws BudgetTooSmall if this job and the earlier ones pass the host budget together, or OutOfMemory.
  void reserve(Index device_bytes, Index workspace_bytes, Index host_arena_bytes);
  Memory memory() const { return memory_for(device_arena_.size(), workspace_bytes_, host_arena_.size()); }
  std::byte* device_arena() const { return device_arena_.data(); }
  std::byte* host_arena() const { return host_arena_.data(); }

  /// Marks a thread that runs the caller's code on the workshop's behalf, and so must not wait for a turn.
  class Inside {
   public:
    explicit Inside(Workshop& workshop);
    ~Inside();
    Inside(const Inside&) = delete;
    Inside& operator=(const Inside&) = delete;

   private:
    Workshop& workshop_;
  };

  /// Held while planning or executing.
  class Turn {
   public:
    /// Throws InvalidArgument, instead of hanging, if this thread is inside already.
    explicit Turn(Workshop& workshop) : lock_(workshop.mutex_for_outsider()), inside_(workshop) {}

   private:
    std::scoped_lock<std::mutex> lock_;
    Inside inside_;
  };

 private:
  std::mutex& mutex_for_outsider();

  Options options_;
  std::unique_ptr<Engine> engine_;
  EngineModel model_;
  Arena device_arena_;
  Arena host_arena_;
  Index workspace_bytes_ = 0;
  std::mutex mutex_;
  std::mutex insiders_mutex_;
  std::multiset<std::thread::id> insiders_;
};

struct Access {
  static const std::shared_ptr<Workshop>& workshop(const Context& context) { return context.workshop_; }
};

}  // namespace bigfft::detail
