#pragma once

#include "engines/cuda/fft_shape.hpp"
#include "schedule/setting.hpp"

// The cuFFT engine's use of memory. No CUDA is needed here, so that any build can plan for a GPU.
namespace bigfft::detail {

/// What one cuFFT plan transforms: contiguous lines. A tile's lines are transposed to be that, and go
/// through the plan a batch at a time, so the workspace stays small however large the tile is.
struct LineBatch {
  Index length = 1;
  Index lines = 1;
  Type from = Type::complex64;
  Type to = Type::complex64;

  LineBatch(const Transform& step, Type type, Index tile_lines);

  /// In values. Real lines are padded to whole complex values, whose alignment cuFFT wants.
  Index pitch(Type side) const;
  FftShape shape() const;
};

/// A tile's arrays move between slots of one size. Each lane has enough for its uploads or its downloads. The
/// lanes share the rest, used by one at a time: further slots, the sums, and cuFFT's workspace.
struct CudaLayout {
  std::vector<std::optional<LineBatch>> batches;  ///< For each step.
  Index slot_bytes = 0;
  Index lane_slots = 0;
  Index shared_slots = 0;
  Index sums_bytes = 0;
  Index workspace_bytes = 0;

  CudaLayout(const Pass& pass, const WorkspaceQuery& workspace);
  Footprint footprint() const;
};

/// For the sums of all its reductions.
Index card_sums_bytes(const Job& job);

EngineModel cuda_model(const WorkspaceQuery& workspace);
/// With an upper bound for the workspace in place of cuFFT's answer.
EngineModel cuda_model_without_gpu();

}  // namespace bigfft::detail
