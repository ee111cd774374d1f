#pragma once

#include <limits>

#include "schedule/pass.hpp"

namespace bigfft::detail {

constexpr Index unlimited = std::numeric_limits<Index>::max() / 2;

/// What makes tiles fast on a level, if the budget allows. A unit is the least that a pass can take at
/// once: a line, a plane or a volume.
struct Tuning {
  int lanes = 1;
  Index small_tile = 0;  ///< Not worth cutting further.
  Index good_tile = 0;   ///< Worth passing only for longer runs.
  Index good_run = 0;    ///< Contiguous bytes.
  Index poor_run = 0;    ///< To avoid shorter ones, it is worth having fewer lanes.
  Index good_tiles = 1;  ///< Enough to keep the lanes busy from start to end.
  Index units_per_tile = 1;
  Index fewest_units = 1;  ///< With fewer units, or larger ones, an extra pass is the better deal.
  Index largest_unit = unlimited;
};

/// One level of the memory hierarchy, as the splitting rule sees it.
struct Level {
  Index budget = 0;
  Tuning tuning{};
  std::function<Footprint(const Pass&)> footprint{};
  /// Bytes that are taken from the budget for as long as the passes run.
  std::function<Index(const std::vector<Pass>&)> held = [](const auto&) { return Index{0}; };
  /// Tiles of the pass start at multiples of this shape.
  std::function<Shape(const Pass&)> grain = [](const Pass& pass) { return Shape(pass.shape.size(), 1); };
  /// The largest part of the pass that one rank takes.
  std::function<Shape(const Pass&)> share = [](const Pass& pass) { return pass.shape; };
  int ranks = 1;
};

/// Chooses the pass's tile and lanes; false if not even one unit fits in `budget`.
bool fit_tile(Pass& pass, const Level& level, Index budget);

/// The splitting rule: the fewest passes that fit the level and keep it busy. Empty if none fit.
std::vector<Pass> plan_passes(const Steps& steps, const Shape& shape, const Level& level);

}  // namespace bigfft::detail
