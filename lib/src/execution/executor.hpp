#pragma once

#include "execution/checkpointer.hpp"
#include "execution/pass_runner.hpp"
#include "stores/unnamed_file.hpp"

namespace bigfft::detail {

/// What one execution works on.
struct Execution {
  std::vector<StoreRef> inputs{};
  std::vector<StoreRef> outputs{};
  /// All the job's numbers. It brings the arguments, and gets the sums over all ranks and what the loops
  /// leave. If it is empty, the job's own arguments apply.
  std::span<double> sums{};
  Monitor monitor{};
  Checkpointer* checkpointer = nullptr;  ///< For a schedule that is resumable.
  bool first_engine_only = false;        ///< Some of the arrays are in its memory, which no other can reach.
  bool has_pageable = false;             ///< A GPU then needs cores to copy them.
};

Resources::Need need_of(const Schedule& schedule, Index exchange_bytes);
/// The figures of a schedule that has not run.
Report planned_report(const Schedule& schedule, const Resources& resources);

/// Collective: makes each figure the largest of any rank.
void take_largest(Memory& memory, Team& team);

/// Runs this rank's part of a schedule.
class Executor {
 public:
  /// Reserves the memory and any scratch file that no checkpointer has, and makes the FFT plans. Not
  /// collective. With a `keeper`, whose schedule keeps the same, it has no constant passes to run.
  Executor(Resources& resources, Team& team, Schedule schedule, Index exchange_bytes = 0,
           const Executor* keeper = nullptr);

  /// Work that was only queued may still use its plans and what it keeps.
  ~Executor();
  Executor(const Executor&) = delete;
  Executor& operator=(const Executor&) = delete;

  /// Collective. A schedule's constant passes are run once, before the others and by the call of their own.
  void run_constants(const Execution& execution);
  /// Collective: the job's `checked_sums`. The monitor sees a run that has not begun.
  std::vector<double> sums_to_check(const Execution& execution);
  Report run(const Execution& execution);
  /// The short way for a schedule of one tile on arrays in memory, with no report.
  bool is_one_tile() const {
    return runners_.size() == 1 && schedule_->loops.empty() &&
           schedule_->numbers == std::ssize(schedule_->arguments) && schedule_->part.empty() &&
           schedule_->passes[0].tile == schedule_->passes[0].domain;
  }
  void run_one_tile(std::span<View> inputs, std::span<View> outputs, std::span<double> numbers = {});
  /// Only allocates if another plan has taken its memory for the other arena, or failed to grow it.
  void reserve();

  const Schedule& schedule() const { return *schedule_; }
  const Report& report() const { return report_; }

 private:
  class Nested;
  class Run;
  struct Offsets {
    Index device = 0;
    Index host = 0;
    int engine = 0;
  };
  /// For the work on one tile of an outer pass, in memory that the outer executor has reserved.
  Executor(Resources& resources, Team& team, std::shared_ptr<const Schedule> schedule, Offsets offsets);
  void compile();

  /// Where one of the pass's workers has its tiles.
  std::byte* tile_memory(const Pass& pass, int worker = 0) const;
  void lend_to_exchange();

  Resources& resources_;
  Team& team_;
  std::shared_ptr<const Schedule> schedule_;
  Offsets offsets_;
  bool nested_ = false;
  Index exchange_bytes_ = 0;
  Buffer kept_;
  Buffer kept_on_card_;
  std::optional<UnnamedFile> scratch_;
  std::unique_ptr<ThreadPool> buffer_threads_;
  std::vector<std::unique_ptr<PassRunner>> runners_;
  std::unique_ptr<Executor> input_check_;
  Report report_;
  Tile only_tile_{};
};

}  // namespace bigfft::detail
