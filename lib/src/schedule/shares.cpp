#include "schedule/shares.hpp"

#include <algorithm>
#include <numeric>

namespace bigfft::detail {
namespace {

/// Empty if the boxes cut an axis that the pass needs whole.
std::vector<Box> shares_from(std::vector<Box> boxes, const Pass& pass, const Port& port) {
  const Box all = box_of(pass.job.arrays[port.array].shape);
  for (Box& box : boxes) {
    box = intersect(box, all);
    for (int axis = 0; axis < pass.job.rank() && box.size() > 0; ++axis) {
      if (pass.reach[port.array][axis] == Reach()) continue;
      if (box.extent(axis) != all.extent(axis)) return {};
      box.end[axis] = pass.domain[axis];
    }
  }
  return boxes;
}

}  // namespace

Shape grain_of(const Schedule& schedule, const Pass& pass, const Setting& setting) {
  Shape grain(pass.domain.size(), 1);
  for (const Port& port : pass.ports) {
    const Endpoint* endpoint = schedule.endpoint(port.outer, setting);
    for (std::size_t axis = 0; endpoint != nullptr && axis < endpoint->grain.size(); ++axis) {
      const Reach& reach = pass.reach[port.array][axis];
      if (reach.has_halo()) continue;
      const Index chunk = endpoint->grain[axis] / std::gcd(endpoint->grain[axis], reach.pitch);
      grain[axis] = std::min(pass.domain[axis], std::lcm(grain[axis], chunk));
    }
  }
  return grain;
}

std::vector<Box> even_shares(const Pass& pass, int ranks, const Shape& grain) {
  const Box all = box_of(pass.domain);
  int best = -1;
  Index best_size = all.size();
  for (int axis = 0; axis < pass.job.rank(); ++axis) {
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

std::vector<Box> choose_shares(const Schedule& schedule, const Pass& pass, const Setting& setting) {
  std::vector<Box> even = even_shares(pass, setting.ranks, grain_of(schedule, pass, setting));
  for (const Port& port : pass.ports) {
    const Endpoint* endpoint = schedule.endpoint(port.outer, setting);
    if (endpoint == nullptr) continue;
    std::vector<Box> own = shares_from(endpoint->boxes, pass, port);
    if (!own.empty() && product(largest_share(own)) <= product(largest_share(even)) * 3 / 2) return own;
  }
  return even;
}

Shape largest_share(const std::vector<Box>& boxes) {
  Shape largest(boxes[0].begin.size(), 1);
  for (const Box& box : boxes) {
    if (box.size() == 0) continue;
    for (std::size_t axis = 0; axis < largest.size(); ++axis)
      largest[axis] = std::max(largest[axis], box.extent(axis));
  }
  return largest;
}

bool is_local(const Pass& pass, const Port& port, const std::vector<Box>& boxes) {
  return boxes.empty() || std::ranges::equal(boxes, pass.shares, [&](const Box& held, const Box& share) {
           return share.size() == 0 || contains(held, pass.box_in(port.array, share));
         });
}

}  // namespace bigfft::detail
