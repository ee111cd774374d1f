#pragma once

#include <bigfft/errors.hpp>

#include "schedule/schedule.hpp"

namespace bigfft::detail {

/// The cheapest schedule within the budgets. A pure function of its arguments that allocates no buffer.
/// Throws BudgetTooSmall, with a budget for which it has found a schedule.
Schedule plan_job(const Job& job, const Setting& setting, const EngineModel& model, const Options& options);

}  // namespace bigfft::detail
