#pragma once

#include "schedule/schedule.hpp"

// Batches are independent, so a whole job, loops included, can run on one part of them after another. Its
// homes then need to hold only that part.
namespace bigfft::detail {

/// Whether the schedule moves more over the disk or the link than its inputs and outputs once.
bool moves_more_than_its_ends(const Schedule& schedule, const Setting& setting);
/// Whether the one in parts spares enough of those, for the time that it takes.
bool gains_by_parts(const Schedule& in_parts, const Schedule& whole);

/// The best schedule with its homes in memory, if the job has batches and a part of them fits. With `any`,
/// the first will do.
std::optional<Schedule> plan_in_parts(const Job& job, const Setting& setting, const EngineModel& engine,
                                      const Options& options, bool any);

}  // namespace bigfft::detail
