#include "engines/cuda/tile_in_flight.hpp"

#include "engines/cuda/tile_kernels.hpp"

namespace bigfft::detail {
namespace {

/// `box` as lines along `axis`, each `length` long and `pitch` values after the last.
View lines_view(std::byte* data, Type type, const Box& box, int axis, Index length, Index pitch) {
  Shape lines = box.shape();
  lines[axis] = 1;
  View view{data, type, with_range(box, axis, 0, length), dense_strides(lines, pitch * size_of(type)),
            Place::device};
  view.strides[axis] = size_of(type);
  return view;
}

}  // namespace

void TileInFlight::transform(const AxisStep& step, Direction direction, const LineBatch& batch,
                             const FftPlan* plan) {
  // A transform of length 1 changes only the type.
  const Type from = plan != nullptr ? batch.from : batch.to;
  View lines = lines_view(other(), from, view_.box, step.axis, step.before.to, batch.pitch(from));
  if (step.before.is_identity() && same_layout(view_, lines)) {
    lines.data = view_.data;
  } else {
    remap(view_, lines, shared_.stream, 1, step.axis, step.before);
  }
  view_ = lines;
  if (plan != nullptr) {
    std::byte* target = step.real ? other() : view_.data;
    const View result =
        lines_view(target, batch.to, view_.box, step.axis, step.after.from, batch.pitch(batch.to));
    run_batches(*plan, direction, result, view_.box.size() / step.before.to);
    view_ = result;
  }
  if (step.after.is_identity()) return;
  const View mapped =
      dense_view(other(), view_.type, with_range(view_.box, step.axis, 0, step.after.to), Place::device);
  remap(view_, mapped, shared_.stream, 1, step.axis, step.after);
  view_ = mapped;
}

void TileInFlight::run_batches(const FftPlan& plan, Direction direction, const View& result,
                               Index lines) const {
  const LineBatch& batch = plan.batch();
  const Index from_line = batch.pitch(batch.from) * size_of(batch.from);
  const Index to_line = batch.pitch(batch.to) * size_of(batch.to);
  // cuFFT may transform real lines in pairs, so what fills up the last batch must not be NaN.
  if (const Index missing = round_up(lines, batch.lines) - lines; missing > 0) {
    check(cudaMemsetAsync(view_.data + lines * from_line, 0, missing * from_line, shared_.stream),
          "clear a tile");
  }
  if (!is_complex(batch.to)) {
    // NumPy ignores the imaginary parts at zero and at the Nyquist frequency; cuFFT does not.
    const Index ends = batch.length % 2 == 0 ? 2 : 1;
    const View imaginary{view_.data + size_of(batch.to),
                         batch.to,
                         box_of({lines, ends}),
                         {from_line, batch.length / 2 * size_of(batch.from)},
                         Place::device};
    remap(imaginary, imaginary, shared_.stream, 1, 1, {.from = ends, .to = ends, .filled = 0});
  }
  for (Index line = 0; line < lines; line += batch.lines) {
    plan.run(view_.data + line * from_line, result.data + line * to_line, direction, shared_.workspace);
  }
}

void TileInFlight::return_to_slot() {
  if (view_.data == slot_) return;
  View moved = view_;
  moved.data = slot_;
  remap(view_, moved, shared_.stream);
  view_ = moved;
}

void TileInFlight::finish(double scale) {
  if (!view_.is_dense() || scale != 1) {
    const View dense = dense_view(view_.is_dense() ? slot_ : other(), view_.type, view_.box, Place::device);
    remap(view_, dense, shared_.stream, scale);
    view_ = dense;
  }
  return_to_slot();
}

}  // namespace bigfft::detail
