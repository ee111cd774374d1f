#pragma once

#include <algorithm>

#include "execution/team.hpp"
#include "job/job.hpp"
#include "stores/store.hpp"

namespace bigfft::detail {

/// Collective: the ranks together read an array once, through `buffer` and in tiles that follow `grain`.
inline void scan(Source& source, const Array& array, const Shape& grain, std::span<std::byte> buffer,
                 Team& team, const std::function<void(const View&)>& visit) {
  const Index room = std::min<Index>(std::ssize(buffer), 32 * MiB + product(grain) * size_of(array.type)) /
                     size_of(array.type);
  Shape tile = run_shape(grain, room);
  Shape counts = array.shape;
  for (std::size_t axis = 0; axis < tile.size(); ++axis) counts[axis] = ceil_div(counts[axis], tile[axis]);
  counts = run_shape(counts, room / product(tile));
  for (std::size_t axis = 0; axis < tile.size(); ++axis) tile[axis] *= counts[axis];

  const Tiling tiles(box_of(array.shape), tile);
  team.together([&] {
    for (Index index = team.rank(); index < tiles.count(); index += team.size()) {
      for (const View& piece : source.read(dense_view(buffer.data(), array.type, tiles[index]))) visit(piece);
    }
  });
}

}  // namespace bigfft::detail
