#pragma once

#include "schedule/schedule.hpp"

namespace bigfft::detail {

/// Whether each element that goes through the port belongs to one tile alone.
bool keeps_to_its_tile(const Pass& pass, const Port& port);

/// Moves as much of the home as it can into an output that is not yet written or an input that may be
/// overwritten, if there is one that no other home has.
void borrow(Home& home, Schedule& schedule, const Setting& setting);

}  // namespace bigfft::detail
