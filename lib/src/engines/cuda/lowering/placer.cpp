#include "engines/cuda/lowering/placer.hpp"

#include <algorithm>
#include <numeric>

namespace bigfft::detail {

View packed_like(Type type, Shape shape, const Shape& strides, int fastest) {
  std::vector<int> order(shape.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater<>(),
                           [&](int axis) { return std::pair(axis != fastest, std::abs(strides[axis])); });
  View view{nullptr, type, box_of(shape), {}, Place::device};
  if (fastest >= 0 && !is_complex(type)) shape[fastest] = round_up(shape[fastest], 2);
  view.strides = picked(dense_strides(picked(shape, order), size_of(type)), inverse_order(order));
  return view;
}

Placer::Placer(const Pass& pass, const Shape& tile, bool streams, bool uses_ports)
    : pass_(&pass), tile_(&tile), uses_ports_(uses_ports), taken_ports_(pass.ports.size()) {
  if (!streams) return;
  // A lane has enough for its uploads or its downloads.
  for (const auto* arrays : {&pass.job.inputs, &pass.job.outputs}) {
    slots_.resize(std::max(slots_.size(), arrays->size()), {.in_lane = true});
    for (std::size_t i = 0; i < arrays->size(); ++i)
      slots_[i].bytes = std::max(slots_[i].bytes, aligned(dense((*arrays)[i]).bytes()));
  }
  taken_slots_.resize(slots_.size());
}

View Placer::dense(int array) const {
  return dense_view(nullptr, pass_->job.arrays[array].type, box_of(pass_->shape_in(array, *tile_)),
                    Place::device);
}

std::optional<TileLocation> Placer::in_port(int port) const {
  const Port& at = pass_->ports[port];
  if (at.strides.empty() || !uses_ports_) return std::nullopt;
  View view = dense(at.array);
  view.strides = at.strides;
  for (std::size_t axis = 0; axis < at.strides.size(); ++axis) {
    const Index step = pass_->tile[axis] < pass_->domain[axis] ? pass_->tile[axis] * at.strides[axis] : 0;
    if (step % size_of(complex_of(view.type)) != 0) return std::nullopt;
  }
  return TileLocation{.port = port, .array = at.array, .view = view};
}

TileLocation Placer::take(TileLocation location, Kind kind) {
  if (location.port >= 0) {
    taken_ports_[location.port] = true;
    return location;
  }
  const View& view = location.view;
  Index bytes = size_of(view.type);
  for (std::size_t axis = 0; axis < view.strides.size(); ++axis)
    bytes = std::max(bytes, view.strides[axis] * view.box.extent(axis));
  bytes = aligned(bytes);

  // The slot that adds the least memory. Of equals, a lane's may spare a result its last move.
  constexpr Index usual_lanes = 3;
  const auto price = [&](const Slot& slot) {
    return std::tuple(std::max<Index>(0, bytes - slot.bytes) * (slot.in_lane ? usual_lanes : 1),
                      !slot.in_lane, slot.bytes);
  };
  int best = -1;
  for (int slot = 0; slot < std::ssize(slots_); ++slot) {
    if (taken_slots_[slot] || kind == (slots_[slot].in_lane ? Kind::shared : Kind::lane)) continue;
    if (best < 0 || price(slots_[slot]) < price(slots_[best])) best = slot;
  }
  if (best < 0 || (kind == Kind::any && std::get<0>(price(slots_[best])) > bytes)) {
    best = static_cast<int>(slots_.size());
    slots_.push_back({.in_lane = kind == Kind::lane});
    taken_slots_.push_back(false);
  }
  taken_slots_[location.slot = best] = true;
  grow(location, bytes);
  return location;
}

void Placer::grow(const TileLocation& location, Index bytes) {
  Index& room = slots_[location.slot].bytes;
  room = std::max(room, aligned(bytes));
}

void Placer::release(const TileLocation& location) {
  if (location.slot >= 0) taken_slots_[location.slot] = false;
  if (location.port >= 0) taken_ports_[location.port] = false;
}

std::vector<Slot> Placer::slots() const {
  std::vector<Slot> placed = slots_;
  Index lane_end = 0;
  Index shared_end = 0;
  for (Slot& slot : placed) {
    Index& end = slot.in_lane ? lane_end : shared_end;
    slot.offset = end;
    end += slot.bytes;
  }
  return placed;
}

}  // namespace bigfft::detail
