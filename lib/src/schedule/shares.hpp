#pragma once

#include "schedule/schedule.hpp"

// Which rank takes which part of a pass.
namespace bigfft::detail {

/// The multiples at which the pass may be cut, so that no chunk of a file is.
Shape grain_of(const Schedule& schedule, const Pass& pass, const Setting& setting);

/// The domain cut at multiples of `grain`: in slabs along the axis that keeps the most ranks busy or, if the
/// schedule has a grid of ranks, in its rows along one axis and its columns along a later one.
Partition even_shares(const Schedule& schedule, const Pass& pass, const Shape& grain);

/// Gives each pass its shares: the callers' own boxes, where it does not cut across them and they are about
/// as even as any.
void deal_shares(Schedule& schedule, const Setting& setting);
/// The columns of the grids of ranks that may suit a schedule better than slabs.
std::set<int> grids_to_try(const Schedule& schedule, const Setting& setting);

inline const Shape& largest_share(const Partition& shares) { return shares.largest(); }

/// What the shares take of one of the pass's arrays.
Partition boxes_in(const Pass& pass, int array);

/// Whether each rank's share needs nothing through the port but what its own one of `boxes` holds.
bool is_local(const Pass& pass, const Port& port, const Partition& boxes);

/// Whether its shares have too few tiles to overlap, and take less time than to hand them between threads.
bool suits_calling_thread(const Pass& pass);

}  // namespace bigfft::detail
