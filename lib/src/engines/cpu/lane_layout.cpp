#include "engines/cpu/lane_layout.hpp"

#include <algorithm>
#include <bit>

#include "engines/cpu/line_transform.hpp"
#include "engines/cpu/trig_transform.hpp"

namespace bigfft::detail {
namespace {

/// What is left of a length without its prime factors below 16384. FFTW's memory for those is lost in the
/// size of the process.
Index rough_part(Index length) {
  constexpr Index smallest_counted = 16384;
  for (Index factor = 2; length >= smallest_counted && factor < smallest_counted; ++factor) {
    while (length % factor == 0) length /= factor;
  }
  return length >= smallest_counted ? length : 0;
}

/// FFTW 3.3.10's twiddles were measured to stay within this. Those of a short line are not counted.
Index twiddle_bytes(const Transform& fft, Index value_bytes) {
  const Index line = fft.length * value_bytes;
  if (line <= 4 * MiB) return 0;
  if (fft.real) return aligned(2 * line / 3);
  if (std::has_single_bit<std::uint64_t>(fft.length)) return aligned(line / 64);
  return aligned(fft.length % 64 == 0 ? line / 3 : line + line / 64);
}

}  // namespace

LaneLayout::LaneLayout(const Pass& pass) : pass_(pass), buffer_of_(pass.job.arrays.size(), -1) {
  const Job& job = pass.job;
  gather_arrays();
  std::vector<AxisSet> real_axes(buffers_.size());
  Index line_bytes = 0;
  for (const Step& step : job.steps) {
    const auto* transform = step.as<Transform>();
    if (transform == nullptr) continue;
    if (transform->real) real_axes[buffer_of_[step.outputs[0]]] |= only(transform->axis);
    line_bytes = std::max(line_bytes, LineTransform::buffer_bytes(*transform, job.arrays[step.inputs[0]].type,
                                                                  pass.shape_in(step.inputs[0], pass.tile)));
  }
  for (std::size_t i = 0; i < buffers_.size(); ++i) shape_buffer(buffers_[i], real_axes[i]);
  sums_offset_ = place_buffers();
  line_offset_ = sums_offset_ + aligned(job.sums() * Index{sizeof(double)});
  bytes_ = line_offset_ + line_bytes;
}

void LaneLayout::gather_arrays() {
  const Job& job = pass_.job;
  std::vector<int> last = job.last_uses();
  for (const int input : job.inputs) last_read_ = std::max(last_read_, last[input]);
  for (int index = 0; index < std::ssize(job.steps); ++index) {
    const Step& step = job.steps[index];
    const auto settle = [&](int array, int buffer) {
      if (buffer < 0) {
        buffer = static_cast<int>(buffers_.size());
        buffers_.push_back({.first_step = index});
      }
      buffer_of_[array] = buffer;
      buffers_[buffer].arrays.push_back(array);
      const bool leaves = std::ranges::count(job.outputs, array) != 0;
      buffers_[buffer].last_step = std::max({index, last[array], leaves ? last_read_ : 0});
    };
    for (const int input : step.inputs) {
      if (buffer_of_[input] < 0) settle(input, -1);
    }
    const auto is_spent = [&](int array) {
      return last[array] == index && std::ranges::count(job.outputs, array) == 0;
    };
    const auto* map = step.as<Map>();
    const auto* pointwise = step.as<Pointwise>();
    std::vector<int> overwritten(step.outputs.size(), -1);
    if (pointwise != nullptr && !pointwise->copies) {
      overwritten = job.inputs_to_overwrite(index, is_spent);
    } else if (!overwritten.empty() && (map == nullptr || map->in_place) && is_spent(step.inputs[0])) {
      overwritten[0] = step.inputs[0];
    }
    for (std::size_t i = 0; i < overwritten.size(); ++i)
      settle(step.outputs[i], overwritten[i] >= 0 ? buffer_of_[overwritten[i]] : -1);
  }
}

void LaneLayout::shape_buffer(Buffer& buffer, AxisSet real_axes) const {
  const std::vector<Array>& arrays = pass_.job.arrays;
  const int last = pass_.job.rank() - 1;
  // Real rows lie two values to a complex cell. Real lines along another axis take a cell for each value, so
  // that each overlaps only its own spectrum.
  buffer.packs_reals = real_axes == only(last);
  Shape cells(last + 1, 1);
  Index cell = 0;
  for (const int array : buffer.arrays) {
    Shape shape = pass_.shape_in(array, pass_.tile);
    if (buffer.packs_reals && !is_complex(arrays[array].type)) shape[last] = ceil_div(shape[last], 2);
    cells = bounding(std::move(cells), shape);
    cell = std::max(cell, size_of(buffer.packs_reals ? complex_of(arrays[array].type) : arrays[array].type));
  }
  buffer.strides.resize(cells.size());
  for (int axis = last; axis >= 0; --axis) {
    // An odd number of cache lines keeps a column from crowding into a few cache sets.
    if (cells[axis] > 1 && cell >= 256) cell = (ceil_div(cell, cache_line) | 1) * cache_line;
    buffer.strides[axis] = cell;
    cell *= cells[axis];
  }
  buffer.bytes = aligned(cell);
}

/// Buffers whose steps do not overlap share a slot. Returns the bytes of all slots.
Index LaneLayout::place_buffers() {
  struct Slot {
    Index bytes = 0;
    int last_step = 0;
    std::vector<Buffer*> buffers{};
  };
  std::vector<Slot> slots;
  for (Buffer& buffer : buffers_) {
    const auto free =
        std::ranges::find_if(slots, [&](const Slot& slot) { return slot.last_step < buffer.first_step; });
    Slot& slot = free != slots.end() ? *free : slots.emplace_back();
    slot.bytes = std::max(slot.bytes, buffer.bytes);
    slot.last_step = buffer.last_step;
    slot.buffers.push_back(&buffer);
  }
  Index offset = 0;
  for (const Slot& slot : slots) {
    for (Buffer* buffer : slot.buffers) buffer->offset = offset;
    offset += slot.bytes;
  }
  return offset;
}

View LaneLayout::view(std::byte* memory, int array, const Box& box) const {
  const Buffer& buffer = buffers_[buffer_of_[array]];
  View view{memory + buffer.offset, pass_.job.arrays[array].type, box, buffer.strides};
  if (buffer.packs_reals) view.strides.back() = size_of(view.type);
  return view;
}

Footprint LaneLayout::footprint() const {
  // For a large prime factor FFTW holds tables for each plan, and buffers for each thread.
  Index tables = 0;
  Index buffers = 0;
  for (const Step& step : pass_.job.steps) {
    const auto* transform = step.as<Transform>();
    if (transform == nullptr) continue;
    if (!transform->is_dft()) tables += trig_table_bytes(*transform);
    const Transform fft = transform->is_dft() ? *transform : transform->inner_fft();
    const Index value_bytes = size_of(complex_of(pass_.job.arrays[0].type));
    const Index line = aligned(rough_part(fft.length) * value_bytes);
    tables += std::max(8 * line, twiddle_bytes(fft, value_bytes));
    buffers = std::max(buffers, 3 * line);
  }
  return {bytes_ + buffers, tables, bytes_ - line_offset_ + buffers, tables};
}

}  // namespace bigfft::detail
