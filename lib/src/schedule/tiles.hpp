#pragma once

#include "schedule/setting.hpp"

namespace bigfft::detail {

/// The limits within which a pass's tile is chosen.
struct TileLimits {
  Index budget = 0;
  Tuning tuning{};
  std::function<Footprint(const Pass&)> footprint{};
  Shape share{};       ///< The largest part of the domain that is swept at once.
  Shape grain{};       ///< Tiles start at its multiples; empty for any.
  AxisSet single = 0;  ///< A tile has one index along these axes.
  int sweeps = 1;      ///< Shares that are swept side by side, on the same lanes.
};

/// Starts with the fastest tile and shrinks it. False if not even one unit fits the budget.
bool fit_tile(Pass& pass, const TileLimits& limits);

}  // namespace bigfft::detail
