#pragma once

#include <array>
#include <atomic>
#include <mutex>
#include <set>

#include <bigfft/bigfft.hpp>

#include "engines/engine.hpp"

namespace bigfft::detail {

/// Checks the options and settles the back end, the GPUs and the threads. With `planning_only`, CUDA is
/// accepted where the GPUs are not there, and `gpu` is then unset.
Options settle_backend(Options options, bool planning_only);

/// Fills in the budgets that are 0. `processes` share the node's memory, and `gpu_processes` the GPU.
Options settle_budgets(Options options, int processes = 1, Index gpu_processes = 1);
/// The same for an integrated GPU, whose memory is the host's. Each budget alone could take its default.
Options share_one_memory(Options options, Index host_default, Index device_default);

/// What a Context is: its engines, and the arenas that all its jobs share: one for each, and the host's.
class Resources {
 public:
  explicit Resources(const Options& options, bool planning_only = false);
  /// With these engines, which are all of one kind.
  Resources(const Options& options, std::vector<std::unique_ptr<Engine>> engines);

  const Options& options() const { return options_; }
  const EngineModel& model() const { return model_; }
  /// The first holds the homes and the caller's device arrays, and runs all that is not dealt out.
  Engine& engine(int index = 0) const { return *engines_[index]; }
  std::span<const std::unique_ptr<Engine>> engines() const { return engines_; }
  /// For the host's share of a pass, if the model has one. Its lanes run on the first engine's host threads.
  Engine& host_engine() const { return *host_engine_; }
  /// One for each of those, to start its lanes.
  ThreadPool& engine_threads() const { return *engine_threads_; }
  /// The most of any engine.
  Index overhead_bytes() const;

  /// What a job takes. On the CPU its tiles are host memory too, and a GPU's staging ring is.
  struct Need {
    Index device_bytes = 0;
    Index workspace_bytes = 0;
    Index arena_bytes = 0;  ///< Of the host arena.
    Index other_bytes = 0;  ///< Of host memory besides that and the engine's.
    bool stages = false;
    Index dealt_bytes = 0;      ///< Of each engine but the first.
    Index kept_card_bytes = 0;  ///< Beside the first's arena.

    /// What this job and another take in one context.
    Need beside(const Need& other) const;
  };
  Memory memory_for(const Need& need) const;
  /// Grows the arenas. On the CPU both are host memory, and one gives way if the other needs its room. Throws
  /// BudgetTooSmall if what plans keep leaves no room for this job or an earlier one, or OutOfMemory.
  void reserve(const Need& need);
  /// Memory that is a plan's own, and counts against its budget until it is freed.
  Buffer keep(Index bytes, Budget budget);
  Index kept_bytes() const { return *kept_bytes_; }
  Index kept_card_bytes() const { return *kept_card_bytes_; }
  /// How much more plans may keep on the card. Most of the budget stays free for the tiles of later ones.
  Index keepable_on_card() const;
  Memory memory() const;
  /// For a CUDA graph, which has their addresses: the two arenas as they are, however they grow later.
  std::array<Buffer, 2> hold_arenas() const { return {device_arenas_[0].hold(), host_arena_.hold()}; }
  std::byte* device_arena(int engine = 0) const { return device_arenas_[engine].data(); }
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
  void join_engines();
  std::mutex& checked_mutex();
  Need held() const {
    return {device_arenas_[0].size(), workspace_bytes_, host_arena_.size(), kept_bytes(), stages_, 0,
            kept_card_bytes()};
  }

  Options options_;
  std::unique_ptr<ThreadPool> host_threads_;  ///< Those that GPUs share.
  std::vector<std::unique_ptr<Engine>> engines_;
  std::unique_ptr<Engine> host_engine_;
  std::unique_ptr<ThreadPool> engine_threads_;
  EngineModel model_;
  std::vector<Arena> device_arenas_;
  Arena host_arena_{[this](Index bytes) { return engine().allocate_near(bytes); }};
  Index workspace_bytes_ = 0;
  Index largest_job_bytes_ = 0;  ///< In the two arenas.
  bool stages_ = false;
  std::shared_ptr<std::atomic<Index>> kept_bytes_ = std::make_shared<std::atomic<Index>>(0);
  std::shared_ptr<std::atomic<Index>> kept_card_bytes_ = std::make_shared<std::atomic<Index>>(0);
  std::mutex mutex_;
  std::mutex busy_threads_mutex_;
  std::multiset<std::thread::id> busy_threads_;
};

struct Access {
  static const std::shared_ptr<Resources>& resources(const Context& context) { return context.resources_; }
};

}  // namespace bigfft::detail
