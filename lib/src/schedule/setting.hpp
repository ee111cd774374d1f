#pragma once

#include <algorithm>

#include "schedule/pass.hpp"

// All that the planner knows besides the job and the budgets: where its ends lie, and the engine.
namespace bigfft::detail {

/// Where one of a job's inputs or outputs lies.
struct Endpoint {
  /// It is read and written in boxes through host buffers: a file, or a caller's store.
  bool is_file = false;
  Shape strides{};             ///< In bytes, if it is one array in this process's memory.
  Partition boxes{};           ///< Each rank's part; none if every rank reaches all of it.
  Shape grain{};               ///< The chunks that tiles must not cut; empty for none.
  bool may_overwrite = false;  ///< Of an input.
  /// An input and an output of one group may turn out to be the same memory.
  std::optional<int> alias_group{};

  bool aligned_on_device = false;  ///< And of the job's type, so that the FFT library can take it as it is.
  /// What `boxes` were before an axis was split: they are no boxes in the new axes.
  Partition unsplit_boxes{};

  bool is_remote() const { return !unsplit_boxes.empty(); }
  bool may_alias(const Endpoint& other) const { return alias_group && alias_group == other.alias_group; }
};

/// Where arrays go between passes if memory cannot hold them.
enum class Scratch {
  none,
  per_rank,  ///< An unnamed file of each rank's own.
  shared,    ///< One file for all ranks, in a run that saves checkpoints.
};

struct Setting {
  std::vector<Endpoint> inputs{};
  std::vector<Endpoint> outputs{};
  bool aliases_align = true;  ///< Each line of such an input starts where that of the output does.
  int ranks = 1;
  Scratch scratch = Scratch::none;
  /// What host memory could not hold goes to disk and not to the card, so that a stopped run can continue.
  bool wants_resume = false;
  /// What readers and the exchange take of a host budget.
  std::function<Index(Index)> reserved = [](Index /*host_budget*/) { return Index{0}; };
  /// If the passes run on one box of the arrays at a time: its most indices along each axis. That box is a
  /// part of the batches or, if `nested`, a tile of an outer pass.
  Shape window{};
  bool nested = false;
  /// The caller's arrays are in the engine's own memory, and the work is queued in order on one stream.
  bool device_arrays = false;
  Index keepable_on_card = 0;  ///< Then what the plan may keep there, beside the arena and within the budget.
  bool aliases_certain = false;
  /// The scratch file is in the blocks in which the tiles of two passes meet, and not in the reader's tiles.
  bool small_blocks = false;

  bool on_files() const {
    return std::ranges::any_of(inputs, &Endpoint::is_file) ||
           std::ranges::any_of(outputs, &Endpoint::is_file);
  }
  Shape windowed(Shape shape) const {
    for (std::size_t axis = 0; axis < window.size(); ++axis)
      shape[axis] = std::min(shape[axis], window[axis]);
    return shape;
  }
};

/// What makes tiles fast, if the budget allows. A unit is the least that a pass can take at once: a line, a
/// plane or a volume.
struct Tuning {
  int lanes = 1;
  Index small_tile = 0;  ///< Not worth cutting further.
  Index good_tile = 0;   ///< Worth passing only for longer runs.
  Index good_run = 0;    ///< Contiguous bytes.
  Index poor_run = 0;    ///< To avoid shorter ones, it is worth having fewer lanes.
  Index good_tiles = 1;  ///< Enough to keep the lanes busy from start to end.
  Index units_per_tile = 1;
};

/// One direction of a path that bytes take.
struct LinkRate {
  double bytes_per_second = 1;
  double seconds_per_run = 0;

  double seconds(double bytes, Index run) const {
    return bytes / bytes_per_second + bytes / static_cast<double>(run) * seconds_per_run;
  }
};

/// Constants, not measurements of this machine, so that schedules and results repeat.
struct EngineRates {
  LinkRate read{};  ///< Between host memory and a tile.
  LinkRate write{};
  double step_bytes_per_second = 1;
  double seconds_per_step = 0;  ///< On each tile.
  double seconds_per_pass = 0;
  Index cache_bytes = unlimited;  ///< A larger tile goes to memory and back between its steps.
};

struct EngineModel {
  Backend backend = Backend::cpu;
  Tuning tuning{};
  EngineRates rates{};
  /// For `pass.tile`. Unless it is `exact`, it may leave out what is slow to learn. Throws Error if the
  /// FFT library refuses the tile.
  std::function<Footprint(const Pass& pass, bool exact)> footprint{};
  /// It has memory of its own, and its lanes overlap copies with work. Otherwise they work side by side.
  bool has_card = false;
  bool workspace_is_bound = false;
  /// Of the engines that this describes, which each have the device budget.
  std::vector<std::string> names{"cpu"};
  std::shared_ptr<const EngineModel> host{};  ///< The cores that may help GPUs, if any.

  int count() const { return static_cast<int>(names.size()); }
};

/// The host memory that the engines themselves hold: tiles on the CPU, staging rings for GPUs.
inline Index engine_host_bytes(const Options& options, Index device_bytes) {
  if (options.backend == Backend::cpu) return device_bytes;
  constexpr Index page = 4 * KiB;
  return std::max(page * std::max<Index>(1, std::ssize(options.gpus)),
                  std::min(std::min(options.threads, 16) * 8 * MiB, options.host_memory / 8) / page * page);
}

}  // namespace bigfft::detail
