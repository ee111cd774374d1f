#pragma once

#include <array>
#include <atomic>
#include <mutex>
#include <set>

#include <bigfft/bigfft.hpp>

#include "engines/engine.hpp"

namespace bigfft::detail {

/// Checks the options and settles the back end, the GPU and the threads. With `planning_only`, CUDA is
/// accepted where there is no GPU, and `gpu` is then unset.
Options settle_backend(Options options, bool planning_only);

/// Fills in the budgets that are 0. `processes` share the node's memory, and `gpu_processes` the GPU.
Options settle_budgets(Options options, int processes = 1, Index gpu_processes = 1);
/// The same for an integrated GPU, whose memory is the host's. Each budget alone could take its default.
Options share_one_memory(Options options, Index host_default, Index device_default);

/// What a Context is: an engine, and the two arenas that all its jobs share.
class Resources {
 public:
  explicit Resources(const Options& options, bool planning_only = false);

  const Options& options() const { return options_; }
  const EngineModel& model() const { return model_; }
  Engine& engine() const { return *engine_; }

  /// What a job takes. On the CPU its tiles are host memory too, and a GPU's staging ring is.
  struct Need {
    Index device_bytes = 0;
    Index workspace_bytes = 0;
    Index arena_bytes = 0;  ///< Of the host arena.
    Index other_bytes = 0;  ///< Of host memory besides that and the engine's.
    bool stages = false;

    /// What this job and another take in one context.
    Need beside(const Need& other) const;
  };
  Memory memory_for(const Need& need) const;
  /// Grows the arenas. On the CPU both are host memory, and one gives way if the other needs its room. Throws
  /// BudgetTooSmall if what plans keep leaves no room for this job or an earlier one, or OutOfMemory.
  void reserve(const Need& need);
  /// Host memory that is a plan's own, and counts against the budget until it is freed.
  Buffer keep(Index bytes);
  Index kept_bytes() const { return *kept_bytes_; }
  Memory memory() const;
  /// For a CUDA graph, which has their addresses: the two arenas as they are, however they grow later.
  std::array<Buffer, 2> hold_arenas() const { return {device_arena_.hold(), host_arena_.hold()}; }
  std::byte* device_arena() const { return device_arena_.data(); }
  std::byte* host_arena() const { return host_arena_.data(); }

  /// Marks a thread that runs the caller's code for a job, and so must not wait for the lock.
  class CallbackScope {
   public:
    explicit CallbackScope(Resources& resources);
    ~CallbackScope();
    CallbackScope(const CallbackScope&) = delete;
    CallbackScope& operator=(const CallbackScope&) = delete;

   private:
    Resources& resources_;
  };

  /// Held while planning or executing.
  class Lock {
   public:
    /// Throws InvalidArgument, instead of hanging, if this thread works for the holder.
    explicit Lock(Resources& resources) : lock_(resources.checked_mutex()), scope_(resources) {}

   private:
    std::scoped_lock<std::mutex> lock_;
    CallbackScope scope_;
  };

 private:
  std::mutex& checked_mutex();
  Need held() const {
    return {device_arena_.size(), workspace_bytes_, host_arena_.size(), *kept_bytes_, stages_};
  }

  Options options_;
  std::unique_ptr<Engine> engine_;
  EngineModel model_;
  Arena device_arena_;
  Arena host_arena_;
  Index workspace_bytes_ = 0;
  Index largest_job_bytes_ = 0;  ///< In the two arenas.
  bool stages_ = false;
  std::shared_ptr<std::atomic<Index>> kept_bytes_ = std::make_shared<std::atomic<Index>>(0);
  std::mutex mutex_;
  std::mutex busy_threads_mutex_;
  std::multiset<std::thread::id> busy_threads_;
};

struct Access {
  static const std::shared_ptr<Resources>& resources(const Context& context) { return context.resources_; }
};

}  // namespace bigfft::detail
