#include "engines/cuda/lowering/lowered_pass.hpp"

#include <algorithm>

#include "engines/cuda/lowering/list_writer.hpp"
#include "expr/cuda/kernel.hpp"

namespace bigfft::detail {
namespace {

/// The last tile along each axis may be short.
std::vector<Shape> shapes_of_tiles(const Pass& pass) {
  std::vector<Shape> tiles{pass.tile};
  for (std::size_t axis = 0; axis < pass.tile.size(); ++axis) {
    const Index rest = pass.domain[axis] % pass.tile[axis];
    for (std::size_t i = 0, count = rest > 0 ? tiles.size() : 0; i < count; ++i)
      tiles.emplace_back(Shape(tiles[i]))[axis] = rest;
  }
  return tiles;
}

}  // namespace

LoweredPass::LoweredPass(const Pass& pass, const WorkspaceQuery& workspace, const LineRules& rules)
    : streams(!pass.device_arrays && (pass.nested || pass.tile != pass.domain)),
      exact(!streams && pass.blocked == 0) {
  const SweepOrder order(pass, rules, exact);
  Index shared_slots = 0;
  for (const Shape& tile : exact ? shapes_of_tiles(pass) : std::vector<Shape>{pass.tile}) {
    const LaunchList& list =
        lists.emplace_back(ListWriter(pass, *this, order, tile, workspace, rules.limits).write());
    for (const Slot& slot : list.slots) {
      Index& bytes = slot.in_lane ? footprint.lane_bytes : shared_slots;
      bytes = std::max(bytes, slot.offset + slot.bytes);
    }
    for (const Launch& launch : list.launches) {
      if (const FftShape* shape = launch.fft_shape())
        footprint.shared_workspace = std::max(footprint.shared_workspace, aligned(workspace(*shape)));
    }
  }
  Index sums = 0;
  for (const Reduce* reduce : pass.job.reductions()) sums += expr::doubles_on_card(reduce->reduction);
  workspace_offset = aligned(sums * Index{sizeof(double)});
  slots_offset = workspace_offset + footprint.shared_workspace;
  footprint.shared_bytes = slots_offset + shared_slots;
  if (exact) footprint.compute_seconds = lists[0].seconds;
}

TileWork LoweredPass::work_on(const Pass& pass, const Tile& tile, std::byte* memory, int lane) const {
  const auto list = std::ranges::find_if(lists, [&](const LaunchList& each) {
    for (std::size_t axis = 0; exact && axis < each.tile.size(); ++axis) {
      if (each.tile[axis] != tile.box.extent(axis)) return false;
    }
    return true;
  });
  return {pass, lists.at(list - lists.begin()), tile,
          memory + footprint.shared_bytes + lane * footprint.lane_bytes, memory + slots_offset};
}

}  // namespace bigfft::detail
