#include <bigfft/bigfft.hpp>

#include "execution/array_plan.hpp"

namespace bigfft {

using detail::Access;
using detail::ArrayPlan;
using detail::Call;

Report Plan::execute(Input input, Output output, const Monitor& monitor) const {
  return plan_->execute({&input, 1}, {&output, 1}, monitor);
}
void Plan::enqueue(Input input, Output output, void* stream) const {
  plan_->enqueue({&input, 1}, {&output, 1}, stream);
}
const Problem& Plan::problem() const { return plan_->call().problem; }
const Report& Plan::report() const { return plan_->report(); }
const PlanArrays& Plan::arrays() const { return plan_->arrays(); }

PowerSpectrum SpectrumPlan::execute(Input input, const Monitor& monitor) const {
  return plan_->execute_spectrum({input}, monitor);
}
PowerSpectrum SpectrumPlan::execute_pair(Input first, Input second, const Monitor& monitor) const {
  return plan_->execute_spectrum({first, second}, monitor);
}
const Report& SpectrumPlan::report() const { return plan_->report(); }
const PlanArrays& SpectrumPlan::arrays() const { return plan_->arrays(); }

Peak CorrelationPlan::execute(Input first, Input second, Output output, const Monitor& monitor) const {
  return plan_->execute_correlation({first, second}, output, monitor);
}
const PlanArrays& CorrelationPlan::arrays() const { return plan_->arrays(); }
const Report& CorrelationPlan::report() const { return plan_->report(); }

Report PipelinePlan::execute(const std::vector<Input>& inputs, const std::vector<Output>& outputs,
                             const Monitor& monitor) const {
  return plan_->execute(inputs, outputs, monitor);
}
void PipelinePlan::enqueue(const std::vector<Input>& inputs, const std::vector<Output>& outputs,
                           void* stream) const {
  plan_->enqueue(inputs, outputs, stream);
}
const Report& PipelinePlan::report() const { return plan_->report(); }
const PlanArrays& PipelinePlan::arrays() const { return plan_->arrays(); }

Context::Context(const Options& options) : resources_(std::make_shared<detail::Resources>(options)) {}

Plan Context::plan(const Problem& problem) {
  return Plan(std::make_shared<ArrayPlan>(resources_, Call(problem)));
}

Plan Context::plan(const Field& field, const Operation& operation) {
  return Plan(std::make_shared<ArrayPlan>(resources_, Call(field, operation, true)));
}

PipelinePlan Context::plan(const Pipeline& pipeline, const PipelineStrides& strides) {
  return PipelinePlan(std::make_shared<ArrayPlan>(resources_, Call(Access::state(pipeline), strides)));
}

Plan Context::plan_sequence(const Sequence& sequence) {
  return Plan(std::make_shared<ArrayPlan>(resources_, Call(sequence)));
}

SpectrumPlan Context::plan_spectrum(const Field& field, const Shells& shells) {
  return SpectrumPlan(std::make_shared<ArrayPlan>(resources_, Call(field, shells, true)));
}

CorrelationPlan Context::plan_correlation(const Field& field, const Correlation& correlation) {
  return CorrelationPlan(std::make_shared<ArrayPlan>(resources_, Call(field, correlation, true)));
}

Memory Context::memory() const {
  const detail::Resources::Lock lock(*resources_);
  return resources_->memory();
}

Options Context::options() const { return resources_->options(); }

Report estimate(const Problem& problem, const Options& options) {
  return ArrayPlan::estimate(Call(problem), options);
}

Report estimate(const Field& field, const Operation& operation, const Options& options) {
  return ArrayPlan::estimate(Call(field, operation, true), options);
}

Report estimate(const Pipeline& pipeline, const Options& options) {
  return ArrayPlan::estimate(Call(Access::state(pipeline), {}), options);
}

Report estimate_spectrum(const Field& field, const Shells& shells, const Options& options) {
  return ArrayPlan::estimate(Call(field, shells, true), options);
}

Report estimate_correlation(const Field& field, const Correlation& correlation, const Options& options) {
  return ArrayPlan::estimate(Call(field, correlation, true), options);
}

}  // namespace bigfft
