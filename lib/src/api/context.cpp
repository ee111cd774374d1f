#include <bigfft/bigfft.hpp>

#include "execution/array_plan.hpp"
#include "operations/task.hpp"

namespace bigfft {

Outline outline(const Task& task) {
  const detail::Call call = detail::call_of(task);
  const auto layouts = [](const std::vector<detail::Argument>& arguments) {
    std::vector<ArrayLayout> list;
    for (const detail::Argument& argument : arguments) {
      if (!argument.address) list.push_back({argument.type, detail::box_of(argument.shape)});
    }
    return list;
  };
  return {{layouts(call.inputs), layouts(call.outputs)}, call.conclude || call.job.refuses_signed_input};
}

Report Plan::execute(const std::vector<Input>& inputs, const std::vector<Output>& outputs,
                     const Monitor& monitor) const {
  const detail::Call& call = plan_->call();
  std::vector<double> sums(call.job.sums());
  Report report = plan_->execute(inputs, outputs, monitor, sums);
  if (call.conclude) call.conclude(call.job, sums, report);
  return report;
}

void Plan::enqueue(const std::vector<Input>& inputs, const std::vector<Output>& outputs, void* stream) const {
  if (has_results()) throw InvalidArgument("a plan with results must wait for them; use execute");
  plan_->enqueue(inputs, outputs, stream);
}

const Problem& Plan::problem() const { return plan_->call().problem; }
const Report& Plan::report() const { return plan_->report(); }
const PlanArrays& Plan::arrays() const { return plan_->arrays(); }
bool Plan::has_results() const { return static_cast<bool>(plan_->call().conclude); }

Context::Context(const Options& options) : resources_(std::make_shared<detail::Resources>(options)) {}

Plan Context::plan(const Task& task) {
  return Plan(std::make_shared<detail::ArrayPlan>(resources_, detail::call_of(task)));
}

Memory Context::memory() const {
  const detail::Resources::Lock lock(*resources_);
  return resources_->memory();
}

Options Context::options() const { return resources_->options(); }

Report estimate(const Task& task, const Options& options) {
  return detail::ArrayPlan::estimate(detail::call_of(task), options);
}

}  // namespace bigfft
