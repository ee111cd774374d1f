#include "engines/cuda/tile_in_flight.hpp"
#include "engines/cuda/tile_kernels.hpp"

namespace bigfft::detail {

void TileInFlight::trig_transform(int index, const FftPlan* plan) {
  const Step& step = pass_.job.steps[index];
  const Transform& transform = *step.as<Transform>();
  const TrigRule rule = transform.trig_rule();
  const LineBatch& batch = layout_.batches[index].value();
  const int axis = transform.axis;
  const auto [input, owned] = consume(index);
  const View from = real_parts(input);
  Shape lines = from.box.shape();
  lines[axis] = 1;
  const auto real_numbers = [&](std::byte* slot, Type side, Index count) {
    View view{slot, from.type, with_range(from.box, axis, 0, count),
              dense_strides(lines, batch.pitch(side) * size_of(side)), Place::device};
    view.strides[axis] = size_of(from.type);
    return view;
  };

  const View mixed = real_numbers(take_slot(), batch.from, rule.fft_inputs());
  queue_mix(from, mixed, axis, rule, true, memory_.stream);
  if (owned) release(input.data);

  // An FFT of length 1 has no plan, and leaves its one number where it is.
  const bool moves = plan != nullptr && batch.from != batch.to;
  const View transformed = real_numbers(moves ? take_slot() : mixed.data, batch.to, rule.fft_outputs());
  if (plan != nullptr) {
    View values{mixed.data, batch.from, mixed.box, mixed.strides, Place::device};
    values.strides[axis] = size_of(batch.from);
    run_batches(*plan, batch, axis, transform.inner_fft().direction, values, transformed, product(lines));
  }
  if (moves) release(mixed.data);

  const View result = dense_view(take_slot(), input.type, pass_.box_in(step.outputs[0], box_), Place::device);
  queue_mix(transformed, real_parts(result), axis, rule, false, memory_.stream);
  release(transformed.data);
  views_[step.outputs[0]] = result;
}

}  // namespace bigfft::detail
