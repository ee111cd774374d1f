#pragma once

#include "schedule/schedule.hpp"

namespace bigfft::detail {

/// Plans the job under other budgets. With `any`, the first schedule that fits will do.
using Replan = std::function<std::optional<Schedule>(const Options& options, bool any)>;

/// Throws BudgetTooSmall for a job that has no schedule, with what would work. `fits` says whether another
/// job fits the device budget.
[[noreturn]] void refuse_budgets(const Job& job, const Options& options, const Replan& replan,
                                 const std::function<bool(const Job&)>& fits);

}  // namespace bigfft::detail
