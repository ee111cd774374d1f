#include "schedule/shares.hpp"

#include <algorithm>

namespace bigfft::detail {

std::vector<Box> slab_shares(const Pass& pass, int ranks, const Shape& grain) {
  const Box all = box_of(pass.shape);
  int best = -1;
  Index best_size = all.size();
  for (int axis = 0; axis < std::ssize(pass.shape); ++axis) {
    if (pass.steps.transforms(axis)) continue;
    // An outer axis gives longer runs, which is worth a little imbalance.
    const Index size = slab_of(all, axis, 0, ranks, grain[axis]).size();
    if (size >= best_size - best_size / 8) continue;
    best = axis;
    best_size = size;
  }
  std::vector<Box> shares(ranks, with_range(all, 0, 0, 0));
  shares[0] = all;
  for (int rank = 0; rank < ranks && best >= 0; ++rank)
    shares[rank] = slab_of(all, best, rank, ranks, grain[best]);
  return shares;
}

std::vector<Box> shares_from(std::vector<Box> boxes, const Shape& shape, const Pass& pass) {
  for (Box& box : boxes) {
    if (box.size() == 0) continue;
    for (const int axis : pass.steps.axes()) {
      if (box.extent(axis) != shape[axis]) return {};
      box.end[axis] = pass.shape[axis];
    }
  }
  return boxes;
}

Shape largest_share(const std::vector<Box>& boxes) {
  Shape largest(boxes[0].begin.size(), 1);
  for (const Box& box : boxes) {
    if (box.size() > 0) std::ranges::transform(largest, box.shape(), largest.begin(), std::ranges::max);
  }
  return largest;
}

}  // namespace bigfft::detail
