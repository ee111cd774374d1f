#pragma once

#include "schedule/schedule.hpp"

namespace bigfft::detail {

/// Plans the job under other budgets. With `any`, the first schedule that fits will do.
using Replan = std::function<std::optional<Schedule>(const Options& options, bool any)>;
/// Whether another job fits a device budget.
using Fits = std::function<bool(const Job& job, Index bytes)>;

/// Throws BudgetTooSmall for a job that has no schedule, with what would work. `advice` ends the message
/// about a host budget.
[[noreturn]] void refuse_budgets(const Job& job, const Options& options, const Replan& replan,
                                 const Fits& fits, const std::function<std::string()>& advice);

}  // namespace bigfft::detail
