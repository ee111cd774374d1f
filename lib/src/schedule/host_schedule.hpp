#pragma once

#include "schedule/device_schedule.hpp"

// The outer level: tiles in host buffers, between files and ranks. Each tile is a job for the device level.
namespace bigfft::detail {

struct HostProblem {
  Steps steps{};
  Shape shape{};
  int ranks = 1;
  /// Between files, with the disk as a store if need be. Otherwise between the ranks' arrays, in these boxes.
  bool on_files = true;
  std::vector<Box> input_boxes{};
  std::vector<Box> output_boxes{};
  /// What a single pass must set aside, so that the output can be the same array as the input.
  Index input_copy_bytes = 0;
  /// The chunks that tiles should not cut; empty for none.
  Shape input_grain{};
  Shape kernel_grain{};
  /// What readers and the exchange take of a host budget.
  std::function<Index(Index)> reserved{};
};

/// A lane's buffers. The output shares the input's if it has its shape.
struct LaneBuffers {
  Index input = 0;
  Index kernel = 0;
  Index output = 0;
  bool in_place = false;
  Index bytes() const { return input + kernel + output; }
};

struct HostPass {
  Pass pass{};
  std::vector<Box> shares{};  ///< Of the source, for each rank.
  DeviceSchedule inner{};     ///< Has no passes if the tile is only unpacked.
  LaneBuffers buffers{};
  /// On disk: where its result lies in the scratch file, in blocks that are its reader's tiles.
  Index scratch_offset = 0;
  Shape scratch_block{};
  /// The passes that wrote its sources, where those are not the job's own.
  int source_pass = -1;
  int kernel_pass = -1;
};

/// A store between passes that is held in memory, a box on each rank.
struct HeldStore {
  std::vector<Box> boxes{};
  Index bytes = 0;  ///< Of the largest.
};

struct HostSchedule {
  Steps steps{};
  std::vector<HostPass> passes{};
  int ranks = 1;
  bool on_disk = false;  ///< No pass leaves anything in memory, so a run can be resumed.
  HeldStore intermediate{};
  HeldStore kernel_spectrum{};
  Index arena_bytes = 0;  ///< The held stores, then the largest pass's buffers.
  Index reserved_bytes = 0;
  Index device_bytes = 0;
  Index workspace_bytes = 0;
  Index scratch_bytes = 0;

  /// With one rank and all in memory, the tiles at this level only serve to overlap reading and writing.
  bool has_to_split() const { return on_disk || ranks > 1; }
  /// A single pass between arrays has no intermediate. It may hold room for a copy of the input instead.
  bool copies_input() const { return passes.size() == 1 && intermediate.bytes > 0; }
  std::vector<PassReport> report() const;
  /// Equal for schedules that ranks can run side by side, or that can resume each other on disk.
  std::string fingerprint() const;
};

/// Throws BudgetTooSmall.
HostSchedule plan_host(const HostProblem& problem, const EngineModel& engine, const Options& options);

}  // namespace bigfft::detail
