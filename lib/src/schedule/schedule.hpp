#pragma once

#include <set>

#include "job/rewrites.hpp"
#include "schedule/setting.hpp"

namespace bigfft::detail {

/// Where arrays lie between passes, one after the other. Its three boxes together make `shape`, or the part
/// of it that is in the window.
struct Home {
  Shape shape{};  ///< Holds each of its arrays, every element at its own index.
  Type type = Type::complex64;
  int first_pass = 0;  ///< The first to write it.
  int last_pass = 0;   ///< The last to read it.
  bool kept = false;   ///< Outlives an execution, in memory of the plan's own.

  Box device_part{};
  Index card_offset = 0;
  /// In an input or an output whose memory is free meanwhile.
  Box borrowed{};
  int lender = -1;
  Shape borrowed_strides{};  ///< Empty if they are the lender's own.
  /// In the host arena, or in the scratch file.
  Box own{};
  Index offset = 0;

  Partition boxes{};      ///< Each rank's part, if there are several ranks.
  Shape scratch_block{};  ///< Empty unless it is on disk.

  /// The fraction of its values that one of its three boxes holds.
  double fraction_in(const Box& part) const {
    return static_cast<double>(part.size()) /
           static_cast<double>(device_part.size() + borrowed.size() + own.size());
  }
  bool is_on_device() const { return device_part.size() > 0 && borrowed.size() + own.size() == 0; }
};

/// The passes of a job, the homes of its arrays and the memory that both take.
struct Schedule {
  std::vector<Array> arrays{};
  std::vector<int> inputs{};
  std::vector<int> outputs{};
  std::vector<Pass> passes{};
  std::vector<int> writer{};       ///< For each array, the pass; -1 if there is none.
  std::vector<int> last_reader{};  ///< The same.
  std::vector<Home> homes{};
  std::vector<int> home_of{};  ///< For each array; -1 if it has none.
  int columns = 1;             ///< Of the grid of ranks.

  std::vector<Carry> carries{};
  std::vector<Loop> loops{};  ///< These four are the job's.
  Index numbers = 0;
  std::vector<double> arguments{};
  Shape separate{};
  /// For the job's `checked_sums`. It works in the memory that is counted here.
  std::shared_ptr<const Schedule> input_check{};

  /// If all passes run on one part of the batches before the next: its lengths, unlimited along other axes.
  Shape part{};
  Partition batches{};  ///< Then each rank's batches, with length 1 along other axes.

  std::optional<Split> split{};  ///< Its arrays then have an axis more than the inputs and outputs do.
  int ranks = 1;
  bool small_blocks = false;
  bool device_arrays = false;
  bool has_card = false;
  bool resumable = false;         ///< A later run can skip the parts, or the tiles, that this one has saved.
  bool allows_aliases = true;     ///< It is right even if an output is one of the inputs.
  bool pays_for_aliases = false;  ///< Without that, a faster or a smaller one might do.
  double seconds = 0;             ///< As the planner's rates predict.
  double disk_calls = 0;          ///< The reads and writes of its busiest rank.
  double surplus_calls = 0;       ///< Those that would be spared if each took `long_run` bytes.
  Index long_run = 1;

  Index card_bytes = 0;    ///< The homes' part of the device arena. The largest pass's tiles follow.
  Index device_bytes = 0;  ///< All of that arena.
  Index workspace_bytes = 0;
  Index home_bytes = 0;   ///< The homes' part of the host arena. The largest pass's buffers follow.
  Index arena_bytes = 0;  ///< All of that arena.
  Index kept_bytes = 0;   ///< Beside the host arena, as the next is beside the device's.
  Index kept_card_bytes = 0;
  Index reserved_bytes = 0;
  Index scratch_bytes = 0;

  /// Null for an array between passes.
  const Endpoint* endpoint(int array, const Setting& setting) const;
  /// Sets `writer` and `last_reader` from the passes. What a later round reads again is live until the pass
  /// after the loop.
  void find_uses();
  /// Those that an execution makes, and the tiles of a later pass have in common.
  std::set<int> common_arrays() const;
  /// Whether the pass leaves anything in memory, so that a later run must do all of it again.
  bool fills_memory(const Pass& pass) const;
  /// Whether the other passes can go on from saved tiles after that.
  bool can_refill_memory() const;
  Index runs_of(const Pass& pass) const { return pass.is_repeated() ? loops[pass.section / 2].rounds : 1; }
  /// Of the rank that has the most.
  Index parts() const { return part.empty() ? 1 : Tiling(box_of(batches.largest()), part).count(); }

  /// Whether short runs are predicted to make it far slower than any disk.
  bool is_slower_than_any_disk() const;
  /// Whether what the constant passes of another schedule of the job have made serves this one too.
  bool keeps_the_same(const Schedule& other) const;
  /// Equal for schedules of one job that ranks can run side by side, or that can resume each other.
  std::string text() const;
};

}  // namespace bigfft::detail
