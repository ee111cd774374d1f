#include <bigfft/bigfft.hpp>

#include "execution/array_job.hpp"

namespace bigfft {

using detail::ArrayJob;
using detail::ArrayTask;

Report Plan::execute(Input input, Output output, const Monitor& monitor) const {
  return job_->execute(input, output, monitor);
}
const Problem& Plan::problem() const { return job_->problem(); }
const Report& Plan::report() const { return job_->report(); }

PowerSpectrum SpectrumPlan::execute(Input input, const Monitor& monitor) const {
  return job_->execute_spectrum(input, monitor);
}
const Report& SpectrumPlan::report() const { return job_->report(); }

Context::Context(const Options& options) : workshop_(std::make_shared<detail::Workshop>(options)) {}

Plan Context::plan(const Problem& problem) {
  return Plan(std::make_shared<ArrayJob>(workshop_, ArrayTask(problem)));
}

Plan Context::plan(const Field& field, const Operation& operation) {
  return Plan(std::make_shared<ArrayJob>(workshop_, ArrayTask(field, operation)));
}

SpectrumPlan Context::plan_spectrum(const Field& field, const Shells& shells) {
  return SpectrumPlan(std::make_shared<ArrayJob>(workshop_, ArrayTask(field, shells)));
}

Memory Context::memory() const {
  const detail::Workshop::Turn turn(*workshop_);
  return workshop_->memory();
}

Options Context::options() const { return workshop_->options(); }

Report estimate(const Problem& problem, const Options& options) {
  return ArrayJob::estimate(ArrayTask(problem), options);
}

Report estimate(const Field& field, const Operation& operation, const Options& options) {
  return ArrayJob::estimate(ArrayTask(field, operation), options);
}

Report estimate_spectrum(const Field& field, const Shells& shells, const Options& options) {
  return ArrayJob::estimate(ArrayTask(field, shells), options);
}

}  // namespace bigfft
