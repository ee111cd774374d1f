#pragma once

#include <tuple>

#include "schedule/device_schedule.hpp"

// The cuFFT engine's use of memory. No CUDA is needed here, so that any build can plan for a GPU.
namespace bigfft::detail {

/// What one cuFFT plan transforms: contiguous lines. A tile's lines are transposed to be that, and go
/// through the plan a batch at a time, so the workspace stays small however large the tile is.
struct LineBatch {
  Index length = 1;
  Index lines = 1;
  Type from = Type::complex64;
  Type to = Type::complex64;

  LineBatch(const AxisStep& step, Direction direction, Type type, Index tile_lines);

  /// In values. Real lines are padded to whole complex values, whose alignment cuFFT wants.
  Index pitch(Type side) const;
  bool operator<(const LineBatch& other) const {
    return std::tie(length, lines, from, to) < std::tie(other.length, other.lines, other.from, other.to);
  }
};

using WorkspaceQuery = std::function<Index(const LineBatch&)>;

/// Each lane has a slot for its tile and one for its kernel. They share the rest, used by one at a time: a
/// spare slot for steps that cannot work in place, the sums, and cuFFT's workspace.
struct CudaLayout {
  std::vector<LineBatch> batches;  ///< For the forward steps, then the inverse ones.
  std::vector<LineBatch> kernel_batches;
  Index slot_bytes = 0;
  Index kernel_bytes = 0;
  Index sums_bytes = 0;
  Index workspace_bytes = 0;

  CudaLayout(const Steps& steps, const Shape& tile, const WorkspaceQuery& workspace);
  Index spare_bytes() const { return std::max(slot_bytes, kernel_bytes); }
  Footprint footprint() const;
};

EngineModel cuda_model(const WorkspaceQuery& workspace);
/// With an upper bound for the workspace in place of cuFFT's answer.
EngineModel cuda_model_without_gpu();

}  // namespace bigfft::detail
