#include "schedule/tiles.hpp"

#include <algorithm>

namespace bigfft::detail {
namespace {

/// A share of a pass as a grid of units.
class Units {
 public:
  Units(const Pass& pass, const TileLimits& limits) : pass_(pass), share_(limits.share), unit_(limits.grain) {
    unit_.resize(share_.size(), 1);
    for (std::size_t axis = 0; axis < share_.size(); ++axis) {
      if (has(limits.single, static_cast<int>(axis))) share_[axis] = 1;
      unit_[axis] = std::min(unit_[axis], share_[axis]);
      grid_.push_back(ceil_div(share_[axis], unit_[axis]));
    }
    for (int array = 0; array < std::ssize(pass.job.arrays); ++array)
      bytes_ = std::max(bytes_, product(pass.shape_in(array, unit_)) * size_of(pass.job.arrays[array].type));
  }

  Index count() const { return product(grid_); }
  /// Of the largest array.
  Index bytes() const { return bytes_; }

  /// The units in a tile whose contiguous runs are `run` bytes long, or as long as they get.
  Index for_run(Index run) const {
    const int array = pass_.main_array();
    const Shape unit = pass_.shape_in(array, unit_);
    auto axis = std::ssize(grid_) - 1;
    Index inner = size_of(pass_.job.arrays[array].type);
    for (; axis >= 0 && grid_[axis] == 1; --axis) inner *= unit[axis];
    Index available = 1;
    if (axis >= 0) inner *= unit[axis];
    for (; axis >= 0 && (grid_[axis] > 1 || unit[axis] == 1); --axis) available *= grid_[axis];
    return std::min(available, ceil_div(run, inner));
  }

  /// A tile of at most `count` units that leaves no sliver, and whose rows are whole cache lines.
  Shape tile(Index count) const {
    Shape tile = run_shape(grid_, count);
    for (std::size_t axis = 0; axis < tile.size(); ++axis) {
      const Index multiple = axis + 1 == tile.size() && tile[axis] > 16 && tile[axis] < grid_[axis] ? 16 : 1;
      const Index most = tile[axis] / multiple * multiple;
      const Index even = round_up(ceil_div(grid_[axis], ceil_div(grid_[axis], most)), multiple);
      tile[axis] = std::min(share_[axis], even * unit_[axis]);
    }
    return tile;
  }

 private:
  const Pass& pass_;
  Shape share_;
  Shape unit_;
  Shape grid_;
  Index bytes_ = 1;
};

Index wanted_units(const Units& units, const TileLimits& limits) {
  const Tuning& tuning = limits.tuning;
  const Index fast =
      std::max({tuning.good_tile / units.bytes(), units.for_run(tuning.good_run), tuning.units_per_tile});
  const Index count =
      std::max(std::min(fast, units.count() / tuning.good_tiles), tuning.small_tile / units.bytes());
  return std::clamp<Index>(count, 1, units.count());
}

}  // namespace

bool fit_tile(Pass& pass, const TileLimits& limits) {
  const Index budget = limits.budget;
  if (budget < 0) return false;
  const Units units(pass, limits);
  Index count = wanted_units(units, limits);
  const Index least = std::max<Index>(1, units.for_run(limits.tuning.poor_run));
  while (true) {
    pass.tile = units.tile(count);
    const Index tiles = Tiling(box_of(limits.share), pass.tile).count();
    pass.lanes = static_cast<int>(std::min<Index>(limits.tuning.lanes, tiles * limits.sweeps));
    pass.footprint = limits.footprint(pass);
    if (pass.footprint.refused) {
      if (count == 1) return false;
      count /= 2;
      continue;
    }
    if (pass.bytes() <= budget) return true;
    if (count <= least) {
      while (pass.lanes > 1 && pass.bytes() > budget) --pass.lanes;
      if (pass.bytes() <= budget || count == 1) return pass.bytes() <= budget;
    }
    // Workspace is not monotonic in the tile's size, so this walks down instead of bisecting.
    const double ratio = std::min(0.97, static_cast<double>(budget) / static_cast<double>(pass.bytes()));
    count = std::max(count > least ? least : 1, static_cast<Index>(static_cast<double>(count) * ratio));
  }
}

}  // namespace bigfft::detail
