#pragma once

#include "engines/cuda/fft_plans.hpp"

namespace bigfft::detail {

/// A tile on the GPU as steps are queued for it. It moves between its own slot and the spare one.
class TileInFlight {
 public:
  struct Shared {
    std::byte* spare;
    std::byte* workspace;
    cudaStream_t stream;
  };

  TileInFlight(View slot, const Shared& shared)
      : view_(std::move(slot)), slot_(view_.data), shared_(shared) {}

  const View& view() const { return view_; }
  /// Leaves the step's axis contiguous, unless it remaps the result. A step of length 1 has no plan.
  void transform(const AxisStep& step, Direction direction, const LineBatch& batch, const FftPlan* plan);
  /// Frees the spare slot for another tile.
  void return_to_slot();
  /// Leaves the tile dense and in C order in its own slot.
  void finish(double scale);

 private:
  std::byte* other() const { return view_.data == slot_ ? shared_.spare : slot_; }
  void run_batches(const FftPlan& plan, Direction direction, const View& result, Index lines) const;

  View view_;
  std::byte* slot_;
  Shared shared_;
};

}  // namespace bigfft::detail
