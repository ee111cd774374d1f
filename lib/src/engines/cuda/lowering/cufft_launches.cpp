#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <utility>

#include <bigfft/errors.hpp>

#include "engines/cuda/lowering/list_writer.hpp"

// The transforms that no line kernel takes. cuFFT works on values where they lie if it can and the tile's
// shape is known. Otherwise lines are made contiguous and go through it in batches.
namespace bigfft::detail {
namespace {

// Blocks have their maps only once the tile is known.
bool maps_before(const Transform& step) {
  return !step.before.is_identity() || (step.hop != 0 && step.direction == Direction::forward);
}
bool maps_after(const Transform& step) {
  return !step.after.is_identity() || (step.hop != 0 && step.direction == Direction::inverse);
}
bool is_real_inverse(const Transform& step) { return step.real && step.direction == Direction::inverse; }

Shape with_length(Shape shape, int axis, Index length) {
  shape[axis] = length;
  return shape;
}

}  // namespace

void ListWriter::replace(Current& current, const TileLocation& next) {
  const TileLocation& old = current.location;
  if (current.owned && (old.slot != next.slot || old.port != next.port)) placer_.release(old);
  current.location = next;
  current.owned = true;
}

void ListWriter::rearrange(Current& current, const TileLocation& to, int step, bool after) {
  emit({Launch::Rearrange{std::exchange(current.scale, 1), step, after}, {current.location, to}});
  replace(current, to);
}

TileLocation ListWriter::result_of(int position) {
  const int output = step_at(position).outputs[0];
  return place(output, position, {}, -1, placer_.dense(output));
}

int ListWriter::add_transforms(int position) {
  const int input = step_at(position).inputs[0];
  Current current{at_[input], last_uses_[input] == position && placer_.is_writable(at_[input]),
                  order_.scales[steps_[position]]};
  if (current.owned) at_[input] = {};
  int last = position;
  if (transform_at(position).is_dft()) {
    last += add_dfts(current, position) - 1;
    if (maps_after(transform_at(last))) rearrange(current, result_of(last), steps_[last], true);
  } else {
    add_trig(current, position);
  }
  current.location.array = step_at(last).outputs[0];
  current.location.axis = -1;
  at_[current.location.array] = current.location;
  return last + 1;
}

void ListWriter::add_trig(Current& current, int position) {
  const Transform fft = transform_at(position).inner_fft();
  const View parts = real_parts(current.location.view);
  const Type type = fft.real && !is_real_inverse(fft) ? parts.type : complex_of(parts.type);
  const Shape shape =
      with_length(parts.box.end, fft.axis, is_real_inverse(fft) ? fft.length / 2 + 1 : fft.length);
  const TileLocation mixed = placer_.take({.array = current.location.array,
                                           .axis = fft.axis,
                                           .view = packed_like(type, shape, parts.strides, fft.axis)});
  emit({Launch::Mixing{steps_[position], true}, {current.location, mixed}});
  replace(current, mixed);
  // An FFT of length 1 leaves its one number where it is.
  if (fft.length > 1) add_batches(current, fft);
  const TileLocation result = result_of(position);
  emit({Launch::Mixing{steps_[position], false}, {current.location, result}});
  replace(current, result);
}

/// Returns the number of steps that it took.
int ListWriter::add_dfts(Current& current, int position) {
  const Transform& step = transform_at(position);
  if (lowered_.exact) {
    prepare(current, position);
    int count = 1;
    while (count < 3 && joins_plan(position + count)) ++count;
    for (; count > 0; --count) {
      if (try_plan(current, position, count)) return count;
    }
  }
  make_lines(current, position, !lowered_.exact && maps_before(step));
  if (step.length > 1 && !(lowered_.exact && try_plan(current, position, 1))) add_batches(current, step);
  return 1;
}

/// Whether the step can share a plan with the one before it. A real transform is the first of a forward plan,
/// and the last of an inverse one.
bool ListWriter::joins_plan(int position) const {
  if (position >= std::ssize(steps_) || kernels_[position] != nullptr || !step_at(position).as<Transform>())
    return false;
  const Transform& earlier = transform_at(position - 1);
  const Transform& step = transform_at(position);
  const int array = step_at(position).inputs[0];
  return array == step_at(position - 1).outputs[0] && last_uses_[array] == position && step.is_dft() &&
         step.direction == earlier.direction && order_.scales[steps_[position]] == 1 &&
         !maps_after(earlier) && !maps_before(step) &&
         !(step.direction == Direction::forward ? step : earlier).real;
}

/// Brings the value to the length, scale and ownership that the transform needs.
void ListWriter::prepare(Current& current, int position) {
  const Transform& step = transform_at(position);
  const TileLocation from = current.location;
  const bool mapped = maps_before(step);
  if (!mapped && current.scale == 1 && (current.owned || !is_real_inverse(step))) return;
  if (!mapped && current.owned) return rearrange(current, from);
  const View layout = packed_like(from.view.type, with_length(from.view.box.end, step.axis, step.before.to),
                                  from.view.strides);
  // An output that is also the input has its layout, so each value then stays where it is.
  const std::optional<TileLocation> output = step.real || mapped || maps_after(step)
                                                 ? std::nullopt
                                                 : destination(step_at(position).outputs[0], position);
  rearrange(
      current,
      placer_.take(output.value_or(TileLocation{.array = from.array, .axis = step.axis, .view = layout})),
      steps_[position]);
}

/// It refuses large prime factors in an array that spans over 2^32 values, for one.
bool ListWriter::cufft_accepts(const FftShape& shape) const {
  try {
    workspace_(shape);
  } catch (const OutOfMemory&) {
    // The list must not depend on what is free at the moment.
    throw;
  } catch (const Error&) {
    return false;
  }
  return true;
}

/// One cuFFT plan for `count` steps, if it can take the value where it lies.
bool ListWriter::try_plan(Current& current, int position, int count) {
  const int last = position + count - 1;
  const Transform& step =
      transform_at(transform_at(position).direction == Direction::forward ? position : last);
  const View from = current.location.view;
  if (is_real_inverse(step) && !current.owned) return false;
  AxisSet axes = 0;
  Shape shape = from.box.end;
  for (int at = position; at <= last; ++at) {
    const Transform& each = transform_at(at);
    if (has(axes, each.axis) || each.length == 1) return false;
    axes |= only(each.axis);
    shape[each.axis] = each.after.from;
  }
  const int result = step_at(last).outputs[0];
  std::vector<TileLocation> targets;
  if (const std::optional<TileLocation> output = destination(result, last);
      output && !maps_after(transform_at(last)))
    targets.push_back(*output);
  if (current.owned && !step.real) targets.push_back(current.location);
  targets.push_back({.array = result,
                     .axis = transform_at(last).axis,
                     .view = packed_like(step.output_type(from.type), shape, from.strides,
                                         step.real && !from.is_dense() ? step.axis : -1)});
  for (TileLocation& to : targets) {
    const std::optional<StridedFft> fft = strided_fft(from, to.view, axes, step.axis);
    // Many small launches are slower than a transposition.
    if (!fft || (fft->launches > 4 && from.bytes() / fft->launches < 4 * MiB)) continue;
    // So are several axes with others inside them.
    if (count > 1 && fft->shape.from.stride > 4) continue;
    if (!cufft_accepts(fft->shape)) continue;
    if (to.slot < 0) to = placer_.take(to);
    if (!is_complex(to.view.type))
      emit({Launch::HermitianEnds{step.axis, step.length, axes & ~only(step.axis)}, {current.location}}, 0);
    emit({Launch::Fft{*fft, step.direction}, {current.location, to}}, count, fft->launches * count);
    replace(current, to);
    return true;
  }
  return false;
}

/// With its lines contiguous cuFFT can take anything. A transform of length 1 changes only the type.
void ListWriter::make_lines(Current& current, int position, bool mapped) {
  const Transform& step = transform_at(position);
  const TileLocation from = current.location;
  const View lines =
      packed_like(step.length > 1 ? from.view.type : step.output_type(from.view.type),
                  with_length(from.view.box.end, step.axis, step.before.to), from.view.strides, step.axis);
  if (mapped || !current.owned || from.slot < 0 || !same_layout(from.view, lines)) {
    rearrange(current, placer_.take({.array = from.array, .axis = step.axis, .view = lines}),
              mapped ? steps_[position] : -1);
  } else if (current.scale != 1) {
    rearrange(current, from);
  }
}

void ListWriter::add_batches(Current& current, const Transform& fft) {
  const TileLocation from = current.location;
  const Index lines = from.view.box.size() / from.view.box.extent(fft.axis);
  // Enough to fill the GPU, with a small workspace. Powers of two let passes and trials share plans.
  constexpr Index batch_bytes = 8 * MiB;
  const Index most =
      std::max<Index>(1, std::min(lines / 4, batch_bytes / (fft.length * size_of(from.view.type))));
  const Index batch = lowered_.exact ? lines : static_cast<Index>(std::bit_floor<std::uint64_t>(most));
  const auto side = [&](Type type) {
    const Index pitch = !fft.real          ? fft.length
                        : is_complex(type) ? fft.length / 2 + 1
                                           : round_up(fft.length, 2);
    return FftShape::Side{type, {pitch}, 1, pitch};
  };
  const FftShape shape{{fft.length}, batch, side(from.view.type), side(fft.output_type(from.view.type))};
  if (lowered_.exact && !cufft_accepts(shape))
    throw Error(fmt::format("cuFFT cannot plan lines of {} values", fft.length));

  TileLocation to = from;
  if (fft.real) {
    const Index length = is_real_inverse(fft) ? fft.length : shape.to.distance;
    to = placer_.take({.array = from.array,
                       .axis = fft.axis,
                       .view = packed_like(shape.to.type, with_length(from.view.box.end, fft.axis, length),
                                           from.view.strides, fft.axis)});
  }
  // The last batch is filled up.
  placer_.grow(from, round_up(lines, batch) * shape.from.distance * size_of(shape.from.type));
  placer_.grow(to, round_up(lines, batch) * shape.to.distance * size_of(shape.to.type));
  if (is_real_inverse(fft)) emit({Launch::HermitianEnds{fft.axis, fft.length, 0}, {from}}, 0);
  emit({Launch::Batches{shape, fft.direction, fft.axis}, {from, to}}, 1, ceil_div(lines, batch));
  replace(current, to);
}

}  // namespace bigfft::detail
