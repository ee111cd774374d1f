#pragma once

#include "schedule/schedule.hpp"

// A plan on arrays may be called with an output that is one of its inputs. Allowing for that can cost time
// and memory, which a call with separate arrays should not pay.
namespace bigfft::detail {

/// One or two schedules that fit the budgets together, the fastest first. If neither `allows_aliases`, then
/// `plan_for_aliases` will find one. Throws BudgetTooSmall.
std::vector<Schedule> plan_arrays(const Job& job, const Setting& setting, const EngineModel& engine,
                                  const Options& options);

/// It goes through disk if it must, even if the setting has no scratch.
Schedule plan_for_aliases(const Job& job, const Setting& setting, const EngineModel& engine,
                          const Options& options);

}  // namespace bigfft::detail
