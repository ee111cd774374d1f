#include "engines/cuda/tile_in_flight.hpp"

#include <algorithm>
#include <utility>

#include "engines/cuda/tile_kernels.hpp"
#include "engines/engine.hpp"

namespace bigfft::detail {
namespace {

/// `box` as lines along `axis`, each `length` long and `pitch` values after the last.
View lines_view(Type type, const Box& box, int axis, Index length, Index pitch) {
  Shape lines = box.shape();
  lines[axis] = 1;
  View view{nullptr, type, with_range(box, axis, 0, length), dense_strides(lines, pitch * size_of(type)),
            Place::device};
  view.strides[axis] = size_of(type);
  return view;
}

/// Dense, with its axes in the order that `model` has.
View dense_like(const View& model, Type type, const Box& box) {
  const std::vector<int> order = memory_order(model);
  return {nullptr, type, box,
          picked(dense_strides(picked(box.shape(), order), size_of(type)), inverse_order(order)),
          Place::device};
}

/// Like the first of the pieces on the host.
View slot_layout(Type type, const Box& box, const Pieces& pieces) {
  const auto on_host =
      std::ranges::find_if(pieces, [](const View& piece) { return piece.place != Place::device; });
  return on_host != pieces.end() ? dense_like(*on_host, type, box)
                                 : dense_view(nullptr, type, box, Place::device);
}

}  // namespace

TileInFlight::TileInFlight(const Pass& pass, const Tile& tile, const CudaLayout& layout, const Memory& memory)
    : pass_(pass),
      box_(tile.box),
      layout_(layout),
      memory_(memory),
      last_uses_(pass.job.last_uses()),
      views_(pass.job.arrays.size()) {
  for (Index slot = 0; slot < layout.lane_slots; ++slot)
    free_.push_back(memory.lane_slots + slot * layout.slot_bytes);
  for (Index slot = 0; slot < layout.shared_slots; ++slot)
    free_.push_back(memory.shared_slots + slot * layout.slot_bytes);
  for (const int output : pass.job.outputs) last_uses_[output] = static_cast<int>(pass.job.steps.size());
  for (std::size_t port = 0; port < pass.ports.size(); ++port) {
    const int array = pass.ports[port].array;
    View& layout = at_ports_.emplace_back(
        slot_layout(pass.job.arrays[array].type, pass.box_in(array, box_), tile.ports[port]));
    if (pass.ports[port].written) continue;
    views_[array] = layout;
    views_[array].data = take_slot();
  }
}

bool TileInFlight::is_lanes(const std::byte* slot) const { return slot >= memory_.lane_slots; }

std::byte* TileInFlight::take_slot() {
  std::ranges::sort(free_);
  std::byte* slot = free_.at(free_.size() - 1);
  free_.pop_back();
  return slot;
}

void TileInFlight::release(const std::byte* slot) { free_.push_back(const_cast<std::byte*>(slot)); }

void TileInFlight::move_out(int array, View moved) {
  View& view = views_[array];
  moved.data = take_slot();
  remap(view, moved, memory_.stream);
  release(std::exchange(view, moved).data);
}

std::pair<View, bool> TileInFlight::consume(int index) {
  const int array = pass_.job.steps[index].inputs[0];
  const View view = views_[array];
  const bool owned = last_uses_[array] == index;
  if (owned) views_[array].data = nullptr;
  return {view, owned};
}

void TileInFlight::transform(int index, const FftPlan* plan) {
  const Step& step = pass_.job.steps[index];
  const Transform transform = pass_.transform_in(step, box_);
  if (!transform.is_dft()) return trig_transform(index, plan);
  const LineBatch& batch = layout_.batches[index].value();
  const int axis = transform.axis;
  auto [view, owned] = consume(index);
  const auto move_to = [&, &view = view, &owned = owned](View next) {
    if (std::exchange(owned, true)) release(view.data);
    view = std::move(next);
  };

  // A transform of length 1 changes only the type.
  const Type from = plan != nullptr ? batch.from : batch.to;
  View lines = lines_view(from, view.box, axis, transform.before.to, batch.pitch(from));
  if (owned && transform.before.is_identity() && same_layout(view, lines)) {
    if (transform.scale != 1) remap(view, view, memory_.stream, transform.scale);
  } else {
    lines.data = take_slot();
    remap(view, lines, memory_.stream, transform.scale, axis, transform.before);
    move_to(lines);
  }
  if (plan != nullptr) {
    View result = lines_view(batch.to, view.box, axis, transform.after.from, batch.pitch(batch.to));
    result.data = transform.real ? take_slot() : view.data;
    run_batches(*plan, batch, axis, transform.direction, view, result, view.box.size() / transform.before.to);
    owned = transform.real;
    move_to(result);
  }
  if (!transform.after.is_identity()) {
    const View mapped =
        dense_view(take_slot(), view.type, pass_.box_in(step.outputs[0], box_), Place::device);
    remap(view, mapped, memory_.stream, 1, axis, transform.after);
    move_to(mapped);
  }
  view.box = pass_.box_in(step.outputs[0], box_);
  views_[step.outputs[0]] = view;
}

void TileInFlight::run_batches(const FftPlan& plan, const LineBatch& batch, int axis, Direction direction,
                               const View& from, const View& to, Index lines) const {
  const Index from_line = batch.pitch(batch.from) * size_of(batch.from);
  const Index to_line = batch.pitch(batch.to) * size_of(batch.to);
  // cuFFT may transform real lines in pairs, so what fills up the last batch must not be NaN.
  if (const Index missing = round_up(lines, batch.lines) - lines; missing > 0)
    check(cudaMemsetAsync(from.data + lines * from_line, 0, missing * from_line, memory_.stream),
          "clear a tile");
  if (!is_complex(batch.to)) make_ends_hermitian(from, axis, batch.length, 0, memory_.stream);
  for (Index line = 0; line < lines; line += batch.lines)
    plan.run(from.data + line * from_line, to.data + line * to_line, direction, memory_.workspace,
             memory_.stream);
}

void TileInFlight::formula(int index, const CardFormulas& formulas) {
  const Job& job = pass_.job;
  const Step& step = job.steps[index];
  const std::vector<int> overwritten =
      job.inputs_to_overwrite(index, [&](int array) { return last_uses_[array] == index; });
  for (std::size_t i = 0; i < overwritten.size(); ++i) {
    View& output = views_[step.outputs[i]];
    if (overwritten[i] >= 0) {
      output = views_[overwritten[i]];
      continue;
    }
    // In the order of the largest input, so that neighbouring threads read neighbours too.
    const Type type = job.arrays[step.outputs[i]].type;
    const Box box = pass_.box_in(step.outputs[i], box_);
    output = step.inputs.empty() ? dense_view(nullptr, type, box, Place::device)
                                 : dense_like(views_[step.inputs[0]], type, box);
    output.data = take_slot();
  }
  formulas.queue(index, views_);
  for (const int input : overwritten) {
    if (input >= 0) views_[input].data = nullptr;
  }
}

void TileInFlight::map(int index, bool calls_function) {
  const Step& step = pass_.job.steps[index];
  if (step.as<Map>()->in_place) {
    views_[step.outputs[0]] = views_[step.inputs[0]];
  } else {
    // The caller's kernel is fastest, and simplest, with all its tiles in one order.
    for (const int input : step.inputs) {
      if (!views_[input].is_dense())
        move_out(input, dense_view(nullptr, views_[input].type, views_[input].box, Place::device));
    }
    for (const int output : step.outputs)
      views_[output] =
          dense_view(take_slot(), pass_.job.arrays[output].type, pass_.box_in(output, box_), Place::device);
  }
  if (calls_function) call_function(pass_.job, step, views_, memory_.stream);
  if (step.as<Map>()->in_place) views_[step.inputs[0]].data = nullptr;
}

void TileInFlight::drop_dead(int index) {
  for (std::size_t array = 0; array < views_.size(); ++array) {
    if (views_[array].data != nullptr && last_uses_[array] <= index)
      release(std::exchange(views_[array].data, nullptr));
  }
}

void TileInFlight::finish() {
  // Those in shared slots go first, while the lane is sure to have room for them.
  for (const bool in_lanes : {false, true}) {
    for (std::size_t port = pass_.job.inputs.size(); port < pass_.ports.size(); ++port) {
      const int output = pass_.ports[port].array;
      if (is_lanes(views_[output].data) != in_lanes) continue;
      if (!same_layout(views_[output], at_ports_[port])) move_out(output, at_ports_[port]);
      if (!is_lanes(views_[output].data)) move_out(output, at_ports_[port]);
    }
  }
}

}  // namespace bigfft::detail
