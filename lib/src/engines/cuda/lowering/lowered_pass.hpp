#pragma once

#include "engines/cuda/lowering/launches.hpp"
#include "engines/cuda/lowering/sweeps.hpp"

namespace bigfft::detail {

/// A pass as lists of launches, and the memory for any of them: the sums, cuFFT's workspace, the shared slots
/// and then each lane's. Throws Error if cuFFT refuses its lines.
struct LoweredPass {
  /// Its tiles go through the lanes' slots, so that their copies overlap with work. Otherwise it has one
  /// lane, and copies are launches like any other.
  bool streams;
  /// The shapes of its tiles are known, and each has a list. Otherwise the one list takes any tile.
  bool exact;
  std::vector<LaunchList> lists{};
  Index workspace_offset = 0;
  Index slots_offset = 0;
  Footprint footprint{};

  LoweredPass(const Pass& pass, const WorkspaceQuery& workspace, const LineRules& rules);

  TileWork work_on(const Pass& pass, const Tile& tile, std::byte* memory, int lane) const;
};

}  // namespace bigfft::detail
