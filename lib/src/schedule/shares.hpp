#pragma once

#include "schedule/schedule.hpp"

// Which rank takes which part of a pass.
namespace bigfft::detail {

/// The multiples at which the pass may be cut, so that no chunk of a file is.
Shape grain_of(const Schedule& schedule, const Pass& pass, const Setting& setting);

/// Slabs of the domain, cut at multiples of `grain` along the axis that keeps the most ranks busy.
std::vector<Box> even_shares(const Pass& pass, int ranks, const Shape& grain);

/// The callers' own boxes, where the pass does not cut across them and they are about as even as slabs.
std::vector<Box> choose_shares(const Schedule& schedule, const Pass& pass, const Setting& setting);

/// The smallest shape that holds any one of the boxes.
Shape largest_share(const std::vector<Box>& boxes);

/// Whether each rank's share needs nothing through the port but what its own one of `boxes` holds.
bool is_local(const Pass& pass, const Port& port, const std::vector<Box>& boxes);

}  // namespace bigfft::detail
