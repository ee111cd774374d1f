#pragma once

#include <limits>
#include <memory>

#include "geometry/partition.hpp"
#include "job/job.hpp"

namespace bigfft::detail {

constexpr Index unlimited = std::numeric_limits<Index>::max() / 2;

/// The memory for one shape of tile.
struct Footprint {
  Index lane_bytes = 0;      ///< For each tile in flight.
  Index shared_bytes = 0;    ///< Once.
  Index lane_workspace = 0;  ///< How much of each is the FFT library's workspace.
  Index shared_workspace = 0;
  double compute_seconds = 0;  ///< For one tile, if the engine knows better than its rates.
  bool refused = false;        ///< The FFT library cannot plan such a tile, whatever the budget.

  Index bytes(int lanes) const { return lanes * lane_bytes + shared_bytes; }
  Index workspace(int lanes) const { return lanes * lane_workspace + shared_workspace; }
};

/// What the rank with the largest share of a pass fetches from other ranks and sends to them.
struct Traffic {
  Index peers = 0;  ///< For any one array.
  Index messages = 0;
  Index bytes = 0;
  bool leaves_lines = false;  ///< Some peers are in neither its row nor its column of the grid.
};

/// What a tile from b to e along one axis takes of an array: from b * pitch + low to e * pitch + high.
struct Reach {
  Index pitch = 1;
  Index low = 0;
  Index high = 0;
  bool wraps = false;  ///< What lies beyond one end of the array is taken from the other, and not left out.

  static Reach all(Index length) { return {0, 0, length}; }
  bool has_halo() const { return low != 0 || high != 0; }
  bool operator==(const Reach&) const = default;
};

/// An array that a pass reads or writes.
struct Port {
  int array = 0;  ///< Its number in the pass's own job.
  int outer = 0;  ///< And in the schedule.
  bool written = false;
  /// Where a lane's memory has room for its tile, if its home is out of the engine's reach.
  std::optional<Index> buffer{};
  Shape strides{};       ///< In bytes, if it is known to be one aligned array in the engine's own memory.
  bool on_disk = false;  ///< In a file, a caller's store or the scratch file.
};

struct Pass;
struct Schedule;

/// Which engine takes which tiles of a share. It is fixed beforehand, so that results repeat.
struct Deal {
  int engines = 1;  ///< The first so many take the tiles in turn.
  /// If the host's cores help the GPUs: the same pass in tiles that suit them. They take what lies beyond
  /// the first `cut` indices of `axis`, which are whole tiles.
  std::shared_ptr<const Pass> on_host{};
  int axis = 0;
  Index cut = unlimited;

  Box for_engines(Box share) const;
  Box for_host(Box share) const;
  /// The host's share is sized for so many of its lanes. The others copy pageable arrays for the GPUs. If
  /// there are none, they work too, and so make up for cores that run slow.
  int sure_host_lanes() const;
};

/// One sweep of tiles: reads some arrays, runs a run of steps, writes some arrays.
struct Pass {
  /// `steps` is a job of its own. `outer` gives the schedule's number for each of its arrays.
  Pass(Job steps, const std::vector<int>& outer);

  Job job;
  std::vector<Port> ports;  ///< The job's inputs, then its outputs.
  AxisSet whole = 0;        ///< The axes that no tile cuts.
  AxisSet blocked =
      0;  ///< Those along which the domain counts blocks, of which an engine takes one at a time.
  bool consistent = true;  ///< False if two steps need different parts of one array.
  /// What is cut into tiles: the destination's shape, with 1 along the whole axes.
  Shape domain;
  std::vector<std::vector<Reach>> reach;  ///< For each array, for each axis.

  Partition shares;  ///< Of the domain.
  Traffic traffic;
  /// For a pass too short to be worth other threads. The caller serves the other ranks between its tiles.
  bool on_calling_thread = false;
  Shape tile;
  int lanes = 1;  ///< Tiles in flight, in its buffers or on each engine.
  Footprint footprint;
  Deal deal;
  /// If the tiles go through buffers: what the engine does with one of them.
  std::shared_ptr<const Schedule> inner;
  int section = 0;      ///< Of the whole job, as a Step has it. The passes of a loop follow each other.
  bool nested = false;  ///< It is such work on the tiles of another pass.
  bool device_arrays = false;  ///< The caller's arrays are on the card, so there are no copies to overlap.

  Index bytes() const { return footprint.bytes(lanes); }
  bool is_buffered() const;
  bool is_repeated() const { return section % 2 == 1; }
  /// The one that reports and tuning go by.
  int main_array() const { return ports.empty() ? 0 : ports[0].array; }
  /// Whether it gives the same in every execution.
  bool is_constant() const;
  /// Whether several tiles each read all of the array, as blocks do the spectrum of their kernel.
  bool is_common(const Port& port) const;
  /// The part of an array that goes with a box of the domain, and its shape for any box of this shape.
  Box box_in(int array, const Box& part) const;
  Shape shape_in(int array, const Shape& part) const;
  /// A step's transform with its maps in terms of a tile's own boxes.
  Transform transform_in(const Step& step, const Box& part) const;
  /// What the tiles of a share of this shape read or write through a port, and through all that are read.
  Index bytes_through(const Port& port, const Shape& share) const;
  Index bytes_read(const Shape& share) const;
};

}  // namespace bigfft::detail
