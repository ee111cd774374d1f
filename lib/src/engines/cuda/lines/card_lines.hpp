#pragma once

#include "geometry/view.hpp"
#include "job/job.hpp"

// One sweep of device memory that runs several steps on every line along one axis, while the line is in a
// block's registers and shared memory. Neither its source nor its arguments need CUDA to make.
namespace bigfft::detail {

/// What a GPU allows. The defaults hold for any.
struct CardLimits {
  Index block_shared_bytes = 48 * KiB;  ///< With the opt-in.
  Index processor_shared_bytes = 48 * KiB;
  int processor_threads = 1024;
};

struct LineWork {
  int axis = 0;
  /// Transforms along the axis, with their maps in terms of the views' boxes, pointwise steps and
  /// reductions. An array that they read and do not make is loaded.
  std::vector<Step> steps{};
  /// The arrays to write. One may take the memory of a loaded array, line for line, if no later step than its
  /// own reads that array.
  std::vector<int> stored{};
  /// For each array that the steps name, by its number. Those that stay on the chip need only a type and a
  /// box. Of an address only the alignment counts, so null stands for an aligned one.
  std::vector<View> views{};
};

/// How a block is laid out. The kernel chooses what is 0.
struct LineTuning {
  int threads_per_line = 0;
  int lines = 0;
  int largest_radix = 0;
  int resident_blocks = 0;  ///< On one multiprocessor, which limits the registers.
};

/// Its source depends on the steps, on the lengths and maps along the axis and on whether lines are
/// contiguous. Numbers, strides and the other axes' ranges are arguments.
class CardLines {
 public:
  static constexpr const char* name = "lines";

  struct Launch {
    unsigned blocks = 1;
    std::vector<Index> argument{};  ///< The words of its one argument.
  };

  /// Nothing if a length has a factor above 7, if the lines do not fit the chip, or if the steps are too long
  /// to compile quickly.
  static std::optional<CardLines> plan(const LineWork& work, const CardLimits& limits,
                                       const LineTuning& tuning = {});

  /// What `efficiency` would give, or 0 if `plan` would give nothing. It writes no source, so it is quick.
  static double efficiency_of(const LineWork& work, const CardLimits& limits);

  const std::string& source() const;
  unsigned block_threads() const;
  /// Dynamic. The kernel's limit must be raised to it.
  Index shared_bytes() const;
  /// The share of the memory's bandwidth that it is expected to reach.
  double efficiency() const;

  /// `views` are like the work's, but for their addresses and their ranges along the other axes. `sums` has
  /// the `expr::doubles_on_card` of each reduction, in the order of the steps.
  Launch launch(std::span<const View> views, std::span<const double> numbers = {},
                std::span<double* const> sums = {}) const;

 private:
  struct Plan;
  std::shared_ptr<const Plan> plan_;
};

}  // namespace bigfft::detail
