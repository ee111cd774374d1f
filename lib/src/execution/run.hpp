#pragma once

#include "execution/executor.hpp"
#include "stores/split_store.hpp"

namespace bigfft::detail {

/// One execution of a schedule: its passes in order, with the rounds of its loop and the parts of its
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
  /// Empty if this rank has fewer parts.
  Box window_of(const Tiling& own_parts, Index part) const;
  Box share_of(const Pass& pass, const Box* window) const;
  /// Moves on to the next pass, which at the end of a round is the first of the loop again.
  void advance();
  void sweep(PassRunner& runner, const Box* window, Checkpointer* checkpointer);
  std::unique_ptr<Store> open_in_memory(const Home& home, const Box* window) const;
  std::unique_ptr<Store> open_on_disk(const Home& home) const;

  const Executor& executor_;
  const Schedule& schedule_;
  const Execution& execution_;
  std::span<PassReport> reports_;
  std::vector<PassRunner*> due_;
  std::vector<StoreRef> ends_;  ///< For each array that is an input or an output.
  std::array<std::optional<SplitStore>, 2> split_ends_;
  std::vector<int> home_of_;  ///< The two homes of a carried array change places in every round.
  Progress progress_;
  Index earlier_tiles_ = 0;  ///< As the checkpointer counts them.
  Index resumed_tiles_ = 0;
};

}  // namespace bigfft::detail
