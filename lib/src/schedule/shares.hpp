#pragma once

#include "schedule/pass.hpp"

namespace bigfft::detail {

/// Slabs of the pass's source, cut at multiples of `grain` along the axis that keeps the most ranks busy.
std::vector<Box> slab_shares(const Pass& pass, int ranks, const Shape& grain);

/// Boxes that tile an array of `shape` as shares of the pass, so that no rank needs another's values.
/// Empty if they cut an axis that it transforms.
std::vector<Box> shares_from(std::vector<Box> boxes, const Shape& shape, const Pass& pass);

/// The smallest shape that holds any one of the boxes.
Shape largest_share(const std::vector<Box>& boxes);

}  // namespace bigfft::detail
