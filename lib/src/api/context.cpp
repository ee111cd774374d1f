#include <bigfft/bigfft.hpp>

#include "execution/array_plan.hpp"
#include "operations/task.hpp"

namespace bigfft {

Outline outline(const Task& task) { return detail::call_of(task).outline(); }

Report Plan::execute(const std::vector<Input>& inputs, const std::vector<Output>& outputs,
                     const Monitor& monitor) const {
  const detail::Call& call = plan_->call();
  std::vector<double> numbers = call.numbers(changed_);
  Report report = plan_->execute(inputs, outputs, monitor, numbers);
  if (call.conclude) call.conclude(call.job, numbers, report);
  return report;
}

void Plan::enqueue(const std::vector<Input>& inputs, const std::vector<Output>& outputs, void* stream) const {
  const detail::Call& call = plan_->call();
  if (call.conclude && call.job.sums() > 0)
    throw InvalidArgument("a plan with results must wait for them; use execute");
  std::vector<double> numbers = call.numbers(changed_);
  plan_->enqueue(inputs, outputs, stream, numbers);
}

Plan Plan::with(const Numbers& numbers) const {
  Plan plan = *this;
  for (const auto& [name, value] : numbers) plan.changed_[name] = value;
  plan_->call().numbers(plan.changed_);
  return plan;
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
