#pragma once

#include "execution/executor.hpp"
#include "stores/split_store.hpp"

namespace bigfft::detail {

/// One execution of a schedule: its passes in order, with the rounds of its loops and the parts of its
/// batches.
class Executor::Run {
 public:
  /// It runs either the constant passes or the others, and adds to their reports.
  Run(const Executor& executor, const Execution& execution, bool constant, std::span<PassReport> reports);
  Run(const Run&) = delete;
  Run& operator=(const Run&) = delete;

  /// Collective. Returns how many of this rank's tiles an earlier run had done.
  Index all();
  /// The passes once, on the part of the arrays that is in `window` if there is one.
  void passes(const Box* window, Checkpointer* checkpointer);

 private:
  void parts();
  /// For a job whose batches have numbers of their own. Each rank takes its own parts or, if the schedule has
  /// none, its share of every batch.
  void separate_batches();
  /// Empty if this rank has fewer parts.
  Box window_of(const Tiling& own_parts, Index part) const;
  Box share_of(const Pass& pass, const Box* window) const;
  /// Runs the passes that are left of the sections up to this one.
  void finish_section(int section, const Box* window, Checkpointer* checkpointer);
  /// Sums can be saved only while no tile is in flight, so their pass sweeps one stretch after another.
  void sum_in_stretches(PassRunner& runner, Checkpointer& checkpointer);
  void run_loop(int loop, const Box* window, Checkpointer* checkpointer);
  /// Counts the tiles of a pass that an earlier run has done so many times, and returns those of one time.
  Index skip(const Pass& pass, const Box* window, Index times);
  void save_state(Checkpointer& checkpointer, Index finished_tiles, Index finished);
  void restore_numbers();
  /// The sweeps or parts that the saved state has finished.
  Index saved_count() const { return saved_.empty() ? 0 : static_cast<Index>(saved_[0]); }
  void clear_sums(const Pass& pass);
  /// Collective: gives every rank the total of all.
  void share_sums(const Pass& pass);
  void sweep(PassRunner& runner, const Box* window, Checkpointer* checkpointer);
  std::unique_ptr<Store> open_in_memory(const Home& home, const Box* window) const;
  std::unique_ptr<Store> open_on_disk(const Home& home) const;

  const Executor& executor_;
  const Schedule& schedule_;
  const Execution& execution_;
  std::span<PassReport> reports_;
  bool constant_;
  std::vector<double> own_numbers_;  ///< If the execution brings none.
  std::span<double> numbers_;
  bool works_alone_ = false;  ///< Other ranks keep in step, but their numbers are of other batches.
  std::vector<PassRunner*> due_;
  std::vector<StoreRef> ends_;  ///< For each array that is an input or an output.
  std::array<std::optional<SplitStore>, 2> split_ends_;
  std::vector<int> home_of_;  ///< The two homes of a carried array change places in every round.
  Progress progress_;
  Index earlier_tiles_ = 0;  ///< As the checkpointer counts them.
  Index resumed_tiles_ = 0;
  Index sweeps_ = 0;            ///< Those that were skipped count too.
  std::vector<double> rounds_;  ///< How many each loop has begun.
  std::vector<double> saved_;   ///< The state that an earlier run left.
};

}  // namespace bigfft::detail
