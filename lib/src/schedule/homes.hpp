#pragma once

#include "schedule/schedule.hpp"

namespace bigfft::detail {

/// Gives each array between passes the nearest home that is free from its first write to its last read: up to
/// `card_budget` on the card, then the memory of a dead input or an unwritten output, then the host arena.
void place_in_memory(Schedule& schedule, const Setting& setting, Index card_budget);
/// What the arrays that tiles have in common take on the card, where they come first; 0 if it is over `most`.
Index room_for_common(const Schedule& schedule, Index most);
/// Tells each port whose array is in one piece on the card how it lies there.
void find_strides_on_card(Schedule& schedule, const Setting& setting);

/// Gives each a part of the scratch file. No tile overwrites its own source, so one that a crash interrupted
/// can be done again. `cut_scratch` follows once the passes have their tiles.
void place_on_disk(Schedule& schedule, const Setting& setting);
void cut_scratch(Schedule& schedule);

/// Adds a last pass for each output that would be written while it may still be read as an input.
void guard_inputs(Schedule& schedule, const Setting& setting);

}  // namespace bigfft::detail
