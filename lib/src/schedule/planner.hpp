#pragma once

#include <exception>

#include <bigfft/errors.hpp>

#include "schedule/chooser.hpp"
#include "schedule/refusal.hpp"

namespace bigfft::detail {

/// Plans one job under any budgets. It is a pure function of its arguments, and allocates no buffer.
class Planner {
 public:
  /// The job and the model must outlive it.
  Planner(const Job& job, Setting setting, const EngineModel& model);
  Planner(const Planner&) = delete;
  Planner& operator=(const Planner&) = delete;

  /// The cheapest schedule within the budgets. With `any`, the first that fits will do.
  std::optional<Schedule> within(const Options& options, bool any = false);
  /// Throws BudgetTooSmall, with a budget for which `replan` has found a schedule.
  [[noreturn]] void refuse(const Options& options, const Replan& replan);

 private:
  std::optional<Schedule> for_steps(const Options& options, bool any);
  const Chooser& chooser(bool any_split);
  std::optional<Schedule> in_memory(const Options& options, bool any, bool any_split);
  std::optional<Schedule> on_disk(const Options& options, bool any, bool any_split);

  /// What would let the job fit its budgets as they are.
  std::string advice(const Options& options) const;

  const Job& job_;
  Setting setting_;
  EngineModel engine_;
  std::exception_ptr library_refusal_;  ///< The last trial plan that the FFT library would not make.
  std::optional<Chooser> usual_;
  std::optional<Chooser> with_any_split_;
};

/// The cheapest schedule within the budgets. Throws BudgetTooSmall, with a budget that works.
Schedule plan_job(const Job& job, const Setting& setting, const EngineModel& model, const Options& options);

}  // namespace bigfft::detail
