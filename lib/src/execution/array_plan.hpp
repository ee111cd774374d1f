#pragma once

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
  PowerSpectrum execute_spectrum(Input input, const Monitor& monitor);

  const Call& call() const { return call_; }
  const Report& report() const { return report_; }
  /// This rank's.
  const Box& input_box() const { return input_box_; }
  const Box& output_box() const { return output_box_; }

 private:
  using Stores = std::vector<std::unique_ptr<Store>>;
  void plan();
  Ends open(View array, const Endpoint& endpoint, const Argument& argument, Stores& stores) const;

  std::shared_ptr<Resources> resources_;
  std::unique_ptr<Team> team_;
  Call call_;
  bool takes_device_arrays_ = true;
  Box input_box_;
  Box output_box_;
  ArrayLayouts layouts_;
  /// The first is the fastest. The last is right even if an output is one of the inputs.
  std::vector<std::unique_ptr<Executor>> executors_;
  Report report_;
};

}  // namespace bigfft::detail
