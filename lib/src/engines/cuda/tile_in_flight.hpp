#pragma once

#include "engines/cuda/card_formulas.hpp"
#include "engines/cuda/fft_plans.hpp"
#include "engines/engine.hpp"

namespace bigfft::detail {

/// The arrays of one tile on the GPU as steps are queued for them. Inputs start, and outputs end, dense in
/// the lane's own slots and in the order of their host arrays; in between an array may be in any slot, with
/// any axis contiguous.
class TileInFlight {
 public:
  struct Memory {
    std::byte* lane_slots;
    std::byte* shared_slots;
    std::byte* workspace;
    cudaStream_t stream;
  };

  TileInFlight(const Pass& pass, const Tile& tile, const CudaLayout& layout, const Memory& memory);

  const View& view(int array) const { return views_[array]; }

  /// These take the number of a step. A transform of length 1 has no plan.
  void transform(int index, const FftPlan* plan);
  void formula(int index, const CardFormulas& formulas);
  void map(int index, bool calls_function);
  /// Frees the slots of the arrays that no later step needs.
  void drop_dead(int index);
  void finish();

 private:
  /// The lane's own slots are taken first.
  std::byte* take_slot();
  void release(const std::byte* slot);
  bool is_lanes(const std::byte* slot) const;
  /// Moves an array to a free slot, in this layout.
  void move_out(int array, View moved);
  /// The step's first input, taken from its array if no other step needs it; otherwise a view to copy from.
  std::pair<View, bool> consume(int index);
  void run_batches(const FftPlan& plan, const LineBatch& batch, int axis, Direction direction,
                   const View& from, const View& to, Index lines) const;
  void trig_transform(int index, const FftPlan* plan);

  const Pass& pass_;
  Box box_;
  const CudaLayout& layout_;
  Memory memory_;
  std::vector<int> last_uses_;
  std::vector<View> views_;  ///< With no address unless the array is live.
  std::vector<View> at_ports_;
  std::vector<std::byte*> free_;
};

}  // namespace bigfft::detail
