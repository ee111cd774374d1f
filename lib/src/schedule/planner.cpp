#include "schedule/planner.hpp"

#include <algorithm>

namespace bigfft::detail {
namespace {

/// A rank's share of a pass as a grid of units.
class Units {
 public:
  Units(const Pass& pass, const Level& level) : share_(level.share(pass)), unit_(level.grain(pass)) {
    for (int axis = 0; axis < std::ssize(share_); ++axis) {
      unit_[axis] = pass.steps.transforms(axis) ? share_[axis] : std::min(unit_[axis], share_[axis]);
      grid_.push_back(ceil_div(share_[axis], unit_[axis]));
    }
    const Box box = box_of(unit_);
    element_ = size_of(pass.steps.input_type);
    bytes_ = std::max({pass.bytes_read(box), pass.bytes_written(box),
                       pass.steps.spectrum_box(box).size() * size_of(pass.steps.output_type())});
  }

  const Shape& share() const { return share_; }
  Index count() const { return product(grid_); }
  Index bytes() const { return bytes_; }

  /// The units in a tile whose contiguous runs are `run` bytes long, or as long as they get.
  Index for_run(Index run) const {
    auto axis = std::ssize(grid_) - 1;
    Index inner = element_;
    for (; axis >= 0 && grid_[axis] == 1; --axis) inner *= unit_[axis];
    Index available = 1;
    if (axis >= 0) inner *= unit_[axis];
    for (; axis >= 0 && (grid_[axis] > 1 || unit_[axis] == 1); --axis) available *= grid_[axis];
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
  Shape share_;
  Shape unit_;
  Shape grid_;
  Index element_;
  Index bytes_;
};

Index wanted_units(const Units& units, const Tuning& tuning) {
  const Index fast =
      std::max({tuning.good_tile / units.bytes(), units.for_run(tuning.good_run), tuning.units_per_tile});
  const Index count =
      std::max(std::min(fast, units.count() / tuning.good_tiles), tuning.small_tile / units.bytes());
  return std::clamp<Index>(count, 1, units.count());
}

bool keeps_level_busy(const Pass& pass, const Level& level) {
  if (pass.steps.axes().size() == 1 || pass.is_for_kernel()) return true;
  Index all_units = 1;
  for (int axis = 0; axis < std::ssize(pass.shape); ++axis) {
    if (!pass.steps.transforms(axis)) all_units *= pass.shape[axis];
  }
  const Units units(pass, level);
  const Tuning& tuning = level.tuning;
  return all_units >= level.ranks &&
         (units.bytes() <= tuning.small_tile ||
          (all_units >= tuning.fewest_units && units.bytes() <= tuning.largest_unit));
}

}  // namespace

bool fit_tile(Pass& pass, const Level& level, Index budget) {
  const Units units(pass, level);
  Index count = wanted_units(units, level.tuning);
  const Index least = std::max<Index>(1, units.for_run(level.tuning.poor_run));
  if (budget < 0) return false;
  while (true) {
    pass.tile = units.tile(count);
    const Index tiles = Tiling(box_of(units.share()), pass.tile).count();
    pass.lanes = static_cast<int>(std::min<Index>(level.tuning.lanes, tiles));
    pass.footprint = level.footprint(pass);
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

std::vector<Pass> plan_passes(const Steps& steps, const Shape& shape, const Level& level) {
  std::vector<std::vector<Pass>> candidates = groupings(steps, shape);
  const auto rank_of = [&, finest = candidates.back().size()](const std::vector<Pass>& passes) {
    const bool busy =
        std::ranges::all_of(passes, [&](const Pass& pass) { return keeps_level_busy(pass, level); });
    if (passes.size() == finest) return 2;
    if (busy) return 0;
    // Idle lanes cost less than a third pass, but more than a second.
    return passes.size() > 1 ? 1 : 3;
  };
  std::ranges::stable_sort(candidates, {}, rank_of);
  for (std::vector<Pass>& passes : candidates) {
    const Index budget = level.budget - level.held(passes);
    if (std::ranges::all_of(passes, [&](Pass& pass) { return fit_tile(pass, level, budget); })) return passes;
  }
  return {};
}

}  // namespace bigfft::detail
