#pragma once

#include <bigfft/bigfft.hpp>

#include "execution/team.hpp"
#include "job/call.hpp"
#include "schedule/setting.hpp"

namespace bigfft::detail {

/// Every rank's box of each of a call's inputs and outputs; none for an array that each rank holds whole.
struct Distribution {
  std::vector<std::vector<Box>> inputs{};
  std::vector<std::vector<Box>> outputs{};
};

/// How this rank's parts of a call's arrays lie in memory, and which of them may be the same memory.
class ArrayLayouts {
 public:
  /// For one process. The axes of `call.job` are put in memory order, since tiles are cut to suit C order.
  explicit ArrayLayouts(Call& call);
  /// Collective.
  ArrayLayouts(const Call& call, Distribution distribution, Team& team);

  /// For the planner.
  const Setting& setting() const { return setting_; }
  /// For the caller, whose order of axes they keep.
  const PlanArrays& as_given() const { return as_given_; }

  /// Among ranks an inverse real transform keeps its input, in place or not, until the budget needs that
  /// memory. False if it may not be given up. Otherwise, a plan that is in place then takes only one array.
  bool give_up_input(const Call& call);

  struct Bound {
    std::vector<View> inputs;
    std::vector<View> outputs;
    bool aliased = false;  ///< Some output is an input.
  };
  /// The layouts at the caller's addresses, and an empty box for a store. Throws InvalidArgument for what the
  /// plan cannot take.
  Bound bind(const Call& call, std::span<const Input> inputs, std::span<const Output> outputs) const;
  /// An input that was given with the plan, with its values checked.
  View bind_given(const Call& call, std::size_t input) const;

 private:
  void lay_out(const Call& call, const Distribution& distribution, int rank);
  void follow_memory_order(Call& call);
  void describe(const Call& call, bool may_overwrite_inputs);
  void group_equal_layouts(const Call& call, Team& team);

  std::vector<View> inputs_;  ///< Without addresses.
  std::vector<View> outputs_;
  bool must_alias_ = false;
  bool holds_back_input_ = false;
  Setting setting_;
  PlanArrays as_given_;
};

}  // namespace bigfft::detail
