#pragma once

#include <set>

#include "execution/array_layouts.hpp"
#include "execution/executor.hpp"

namespace bigfft::detail {

/// A call that is planned and has its memory reserved, in one process or across ranks.
class ArrayPlan {
 public:
  ArrayPlan(std::shared_ptr<Resources> resources, Call call);
  /// Collective, as are its executions.
  ArrayPlan(std::shared_ptr<Resources> resources, Call call, std::unique_ptr<Team> team,
            Distribution distribution);
  static Report estimate(Call call, const Options& options);

  Report execute(std::span<const Input> inputs, std::span<const Output> outputs, const Monitor& monitor,
                 std::span<double> sums = {});
  void enqueue(std::span<const Input> inputs, std::span<const Output> outputs, void* stream);
  PowerSpectrum execute_spectrum(const std::vector<Input>& inputs, const Monitor& monitor);
  Peak execute_correlation(const std::vector<Input>& inputs, Output output, const Monitor& monitor);

  const Call& call() const { return call_; }
  const Report& report() const { return report_; }
  const PlanArrays& arrays() const { return layouts_.as_given(); }
  /// This rank's.
  const Box& input_box() const { return input_box_; }
  const Box& output_box() const { return output_box_; }

 private:
  using Stores = std::vector<std::unique_ptr<Store>>;
  /// The first is the fastest. The last is right even if an output is one of the inputs.
  using Executors = std::vector<std::unique_ptr<Executor>>;

  void plan();
  void locate(View& array, const Argument& argument) const;
  StoreRef open(const View& array, const Endpoint& endpoint, Stores& stores) const;
  Execution open(const ArrayLayouts::Bound& arrays, Stores& stores) const;
  /// Those that suit where the arrays lie.
  const Executors& executors_for(const ArrayLayouts::Bound& arrays);

  std::shared_ptr<Resources> resources_;
  std::unique_ptr<Team> team_;
  Call call_;
  Box input_box_;
  Box output_box_;
  ArrayLayouts layouts_;
  bool on_card_ = false;
  std::set<Buffer> captured_arenas_;  ///< Those that a CUDA graph of this plan works in.
  Executors planned_;
  /// Made when first needed: for device arrays if the plan was for any, or for unaligned ones if it was for
  /// those.
  std::optional<Executors> alternative_;
  std::vector<const std::byte*> seen_on_card_;  ///< The arrays of the last calls that only queued.
  Report report_;
};

}  // namespace bigfft::detail
