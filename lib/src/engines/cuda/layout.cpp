#include "engines/cuda/layout.hpp"

#include <algorithm>
#include <bit>

#include "schedule/fast_size.hpp"

namespace bigfft::detail {
namespace {

Index power_of_two_below(Index value) {
  return static_cast<Index>(std::bit_floor<std::uint64_t>(std::max<Index>(1, value)));
}

/// The bytes of a buffer that holds the tile at every step, with its last batch filled up.
Index slot_for(const Steps& steps, Shape shape, std::vector<LineBatch>& batches) {
  Index bytes = product(shape) * size_of(steps.input_type);
  const auto add = [&](const AxisStep& step, Direction direction) {
    const Index lines = product(shape) / shape[step.axis];
    const LineBatch& batch = batches.emplace_back(step, direction, steps.input_type, lines);
    const Type complex = complex_of(steps.input_type);
    shape[step.axis] = step.after.to;
    bytes = std::max({bytes, round_up(lines, batch.lines) * batch.pitch(complex) * size_of(complex),
                      product(shape) * size_of(batch.to)});
  };
  for (const AxisStep& step : steps.forward) add(step, Direction::forward);
  for (const AxisStep& step : steps.inverse) add(step, Direction::inverse);
  return aligned(bytes);
}

/// Bluestein's algorithm holds two arrays of over twice the length, and a real transform may be done as a
/// complex one.
Index workspace_bound(const LineBatch& batch) {
  const Index padded =
      is_fast_size(batch.length) ? batch.length : 4 * power_of_two_below(2 * batch.length - 1);
  const Index copies = batch.from == batch.to ? 0 : 2;
  return batch.lines * (padded + copies * batch.length) * size_of(complex_of(batch.from));
}

}  // namespace

LineBatch::LineBatch(const AxisStep& step, Direction direction, Type type, Index tile_lines)
    : length(step.length),
      from(step.real && direction == Direction::forward ? real_of(type) : complex_of(type)),
      to(step.real && direction == Direction::inverse ? real_of(type) : complex_of(type)) {
  // Enough to fill the GPU. Powers of two let passes, and the planner's trials, share plans.
  constexpr Index batch_bytes = 8 * MiB;
  lines = power_of_two_below(std::min(tile_lines / 4, batch_bytes / (length * size_of(from))));
}

Index LineBatch::pitch(Type side) const {
  if (from == to) return length;
  return is_complex(side) ? length / 2 + 1 : round_up(length, 2);
}

CudaLayout::CudaLayout(const Steps& steps, const Shape& tile, const WorkspaceQuery& workspace)
    : slot_bytes(slot_for(steps, tile, batches)), sums_bytes(aligned(steps.sums() * Index{sizeof(double)})) {
  if (steps.has_kernel()) {
    kernel_bytes = slot_for(steps.kernel_steps(), steps.kernel_box(box_of(tile)).shape(), kernel_batches);
  }
  for (const auto* list : {&batches, &kernel_batches}) {
    for (const LineBatch& batch : *list)
      workspace_bytes = std::max(workspace_bytes, aligned(workspace(batch)));
  }
}

Footprint CudaLayout::footprint() const {
  return {.lane_bytes = slot_bytes + kernel_bytes,
          .shared_bytes = spare_bytes() + sums_bytes + workspace_bytes,
          .shared_workspace = workspace_bytes};
}

EngineModel cuda_model(const WorkspaceQuery& workspace) {
  return {
      .backend = Backend::cuda,
      .tuning = {.lanes = 3,
                 .small_tile = 2 * MiB,
                 .good_tile = 128 * MiB,
                 .good_run = 128 * KiB,
                 .good_tiles = 16,
                 .fewest_units = 3},
      .footprint = [workspace](const Steps& steps,
                               const Shape& tile) { return CudaLayout(steps, tile, workspace).footprint(); },
      .keeps_intermediate = true,
      .pencils_first = true};
}

EngineModel cuda_model_without_gpu() {
  EngineModel model = cuda_model(workspace_bound);
  model.workspace_is_bound = true;
  return model;
}

}  // namespace bigfft::detail
