#include "schedule/shares.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

namespace bigfft::detail {
namespace {

/// Empty if the boxes cut an axis that the pass needs whole.
Partition shares_from(const Partition& boxes, const Pass& pass, const Port& port) {
  const Shape& shape = pass.job.arrays[port.array].shape;
  bool cuts_across = false;
  const Partition shares = boxes.mapped([&](int axis, Range range) {
    range = {std::min(range.begin, shape[axis]), std::min(range.end, shape[axis])};
    if (range.length() == 0 || pass.reach[port.array][axis] == Reach()) return range;
    cuts_across |= range.length() != shape[axis];
    return Range{0, pass.domain[axis]};
  });
  return cuts_across ? Partition() : shares;
}

Index largest_size(const Pass& pass, const Shape& parts, const Shape& grain) {
  Index size = 1;
  for (std::size_t axis = 0; axis < parts.size(); ++axis) {
    const Index length = pass.domain[axis];
    size *= std::min(length, ceil_div(ceil_div(length, grain[axis]), parts[axis]) * grain[axis]);
  }
  return size;
}

/// Into how many parts each axis is cut. Rows always take the outer axis, so that two passes which cut the
/// same axis in the same role exchange only within a row or a column.
Shape parts_for(const Pass& pass, int ranks, int columns, const Shape& grain) {
  Shape best(grain.size(), 1);
  Index best_size = product(pass.domain);
  const auto consider = [&](int outer, Index rows, int inner, Index across) {
    Shape parts(grain.size(), 1);
    parts[inner] = across;
    parts[outer] = std::min(rows, ceil_div(pass.domain[outer], grain[outer]));
    // An outer axis gives longer runs, which is worth a little imbalance.
    const Index size = largest_size(pass, parts, grain);
    if (size >= best_size - best_size / 8) return;
    best = std::move(parts);
    best_size = size;
  };
  for (int outer = 0; outer < pass.job.rank() && columns > 1; ++outer) {
    for (int inner = outer + 1; inner < pass.job.rank(); ++inner) {
      if (pass.domain[outer] > 1 && pass.domain[inner] > 1) consider(outer, ranks / columns, inner, columns);
    }
  }
  for (int axis = 0; axis < pass.job.rank(); ++axis) consider(axis, ranks, axis, 1);
  return best;
}

Partition choose_shares(const Schedule& schedule, const Pass& pass, const Setting& setting) {
  Partition even = even_shares(schedule, pass, grain_of(schedule, pass, setting));
  for (const Port& port : pass.ports) {
    const Endpoint* endpoint = schedule.endpoint(port.outer, setting);
    if (endpoint == nullptr || endpoint->boxes.empty()) continue;
    Partition own = shares_from(endpoint->boxes, pass, port);
    if (!own.empty() && product(own.largest()) <= product(even.largest()) * 3 / 2) return own;
  }
  return even;
}

/// The columns of the grid with the smallest shares, or 1 if those of slabs are nearly as small.
int best_columns(const Schedule& schedule, const Setting& setting) {
  std::vector<Shape> grains;
  for (const Pass& pass : schedule.passes) grains.push_back(grain_of(schedule, pass, setting));
  const int ranks = schedule.ranks;
  const auto load = [&](int columns) {
    double sum = 0;
    for (std::size_t i = 0; i < grains.size(); ++i) {
      const Pass& pass = schedule.passes[i];
      sum += static_cast<double>(largest_size(pass, parts_for(pass, ranks, columns, grains[i]), grains[i])) /
             static_cast<double>(product(pass.domain));
    }
    return sum;
  };
  int best = 1;
  double least = load(1) * 7 / 8;
  for (int fewer = 2; fewer <= ranks / fewer; ++fewer) {
    // A squarer grid has fewer messages, and is worth a little imbalance.
    const int more = ranks / fewer;
    const double squareness = 1 + 0.01 * std::log2(static_cast<double>(more) / fewer);
    for (const int columns : {fewer, more}) {
      const double weighed = load(columns) * squareness;
      if (weighed >= least) continue;
      least = weighed;
      best = columns;
    }
  }
  return best;
}

/// The columns of the grids in which the caller has its arrays.
std::set<int> callers_columns(const Setting& setting) {
  std::set<int> columns;
  for (const auto* endpoints : {&setting.inputs, &setting.outputs}) {
    for (const Endpoint& endpoint : *endpoints) {
      Shape grid = endpoint.boxes.empty() ? Shape() : endpoint.boxes.grid();
      std::erase(grid, 1);
      if (grid.size() == 2) columns.insert(static_cast<int>(grid[1]));
    }
  }
  return columns;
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

Partition even_shares(const Schedule& schedule, const Pass& pass, const Shape& grain) {
  return {box_of(pass.domain), parts_for(pass, schedule.ranks, schedule.columns, grain), grain,
          schedule.ranks};
}

void deal_shares(Schedule& schedule, const Setting& setting) {
  for (Pass& pass : schedule.passes) pass.shares = choose_shares(schedule, pass, setting);
}

std::set<int> grids_to_try(const Schedule& schedule, const Setting& setting) {
  std::set<int> grids = callers_columns(setting);
  grids.insert(best_columns(schedule, setting));
  grids.erase(1);
  return grids;
}

Partition boxes_in(const Pass& pass, int array) {
  return pass.shares.mapped([&](int axis, Range range) {
    const Reach& reach = pass.reach[array][axis];
    return Range{range.begin * reach.pitch + reach.low, range.end * reach.pitch + reach.high};
  });
}

bool is_local(const Pass& pass, const Port& port, const Partition& boxes) {
  return boxes.empty() || boxes.covers(boxes_in(pass, port.array));
}

bool suits_calling_thread(const Pass& pass) {
  const Shape& share = pass.shares.largest();
  return Tiling(box_of(share), pass.tile).count() <= 5 && pass.bytes_read(share) <= 5 * MiB;
}

}  // namespace bigfft::detail
