#pragma once

#include <set>

#include "execution/array_layouts.hpp"
#include "execution/caller_stores.hpp"
#include "execution/executor.hpp"
#include "execution/named_arrays.hpp"

namespace bigfft::detail {

/// A call that is planned and has its memory reserved, in one process or across ranks.
class ArrayPlan {
 public:
  ArrayPlan(std::shared_ptr<Resources> resources, Call call);
  /// Collective, as are its executions.
  ArrayPlan(std::shared_ptr<Resources> resources, Call call, std::unique_ptr<Team> team,
            Distribution distribution);
  static Report estimate(Call call, const Options& options);
  /// Collective.
  static Report estimate(const Call& call, const Options& options, Team& team, Distribution distribution);

  /// Any of the arrays may be a store. If the arguments did not expect just those, it plans again first.
  Report execute(std::span<const Input> inputs, std::span<const Output> outputs, const Monitor& monitor,
                 std::span<double> sums = {});
  void enqueue(std::span<const Input> inputs, std::span<const Output> outputs, void* stream,
               std::span<double> numbers = {});

  const Call& call() const { return call_; }
  const Report& report() const { return report_; }
  const PlanArrays& arrays() const { return layouts_.as_given(); }

 private:
  using Stores = std::vector<std::unique_ptr<Store>>;
  /// The schedules for one way in which the arrays can lie.
  struct Variant {
    StoreUse stores;
    Setting setting{};
    std::vector<std::unique_ptr<Executor>> executors{};  ///< The fastest first.

    /// Null if that for aliases is still to be made.
    Executor* executor(bool aliased) const;
  };

  void plan();
  /// These return the schedules' text, for ranks to compare.
  std::string add_executors(Variant& variant, std::vector<Schedule> schedules);
  std::string add_executor_for_aliases(Variant& variant);
  /// The setting beside what other plans have kept since this one was made.
  Setting beside_kept(Setting setting) const;
  /// Less what plans keep on the card.
  Options budgets() const;
  Variant& variant_for(const ArrayLayouts::Bound& arrays, const StoreUse& stores);
  Variant& variant_for_stores(const StoreUse& stores);
  void plan_other_alignment(bool aligned);

  /// Turns the caller's pointers into one for each of the call's arguments, which `held` then keeps.
  void to_arguments(std::span<const Input>& inputs, std::span<const Output>& outputs,
                    std::optional<ArgumentPointers>& held) const;
  void locate(View& array, const Argument& argument) const;
  StoreRef open(const View& array, const Endpoint& endpoint, Stores& stores) const;
  Execution open(const ArrayLayouts::Bound& arrays, std::span<const Input> inputs,
                 std::span<const Output> outputs, Stores& stores) const;

  std::shared_ptr<Resources> resources_;
  std::unique_ptr<Team> team_;
  Call call_;
  ArrayLayouts layouts_;
  Options options_;                   ///< With the least budgets of any rank.
  std::set<Buffer> captured_arenas_;  ///< Those that a CUDA graph of this plan works in.
  Variant planned_{StoreUse(call_)};
  /// Made when first needed: for device arrays if the plan was for any, or for unaligned ones if it was for
  /// those.
  std::optional<Variant> other_alignment_;
  /// For the latter, if the job has constants. What is kept is made only once, so these keep the same.
  std::vector<Schedule> unaligned_;
  std::optional<Variant> other_stores_;         ///< The last that was needed.
  std::vector<const std::byte*> seen_on_card_;  ///< The arrays of the last calls that only queued.
  Report report_;
};

}  // namespace bigfft::detail
