#include "engines/cuda/script.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include <bigfft/errors.hpp>

#include "engines/cuda/layout.hpp"

namespace bigfft::detail {
namespace {

constexpr double card_bytes_per_second = 2.4e12;
constexpr double seconds_per_launch = 4e-6;

bool has_no_maps(const Transform& step) { return step.before.is_identity() && step.after.is_identity(); }

/// Dense, with its axes in the order of `strides`, and `fastest` innermost if that is an axis.
View packed_like(Type type, Shape shape, const Shape& strides, int fastest = -1) {
  std::vector<int> order(shape.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater<>(),
                           [&](int axis) { return std::pair(axis != fastest, std::abs(strides[axis])); });
  View view{nullptr, type, box_of(shape), {}, Place::device};
  if (fastest >= 0 && !is_complex(type)) shape[fastest] = round_up(shape[fastest], 2);
  view.strides = picked(dense_strides(picked(shape, order), size_of(type)), inverse_order(order));
  return view;
}

class ScriptWriter {
 public:
  ScriptWriter(const Pass& pass, const Shape& tile, const WorkspaceQuery& workspace)
      : pass_(pass),
        job_(pass.job),
        tile_(tile),
        workspace_(workspace),
        last_uses_(job_.last_uses()),
        at_(job_.arrays.size()) {
    for (const int input : job_.inputs) last_read_ = std::max(last_read_, last_uses_[input]);
    for (const int output : job_.outputs) last_uses_[output] = static_cast<int>(job_.steps.size());
  }

  Script write() && {
    for (int port = 0; port < std::ssize(job_.inputs); ++port) {
      const int array = job_.inputs[port];
      at_[array] = in_port(port).value_or(Location());
      if (at_[array].port < 0)
        emit(Launch::Transfer{port}, {at_[array] = take_slot(dense(array))}, pass_.device_arrays ? 1 : 0);
    }
    for (int index = 0; index < std::ssize(job_.steps);) {
      const int next = job_.steps[index].as<Transform>() ? add_transforms(index) : add_step(index);
      for (std::size_t array = 0; array < at_.size(); ++array) {
        if (last_uses_[array] < next) release(std::exchange(at_[array], {}));
      }
      index = next;
    }
    for (int port = static_cast<int>(job_.inputs.size()); port < std::ssize(pass_.ports); ++port) {
      const int array = pass_.ports[port].array;
      if (at_[array].port == port) continue;
      // The copy engines take only rows.
      if (pass_.ports[port].strides.empty() && !at_[array].view.is_dense()) move(array, dense(array));
      emit(Launch::Transfer{port}, {at_[array]}, pass_.device_arrays ? 1 : 0);
    }
    return std::move(script_);
  }

 private:
  Shape shape_of(int array) const { return pass_.shape_in(array, tile_); }
  View dense(int array) const {
    return dense_view(nullptr, job_.arrays[array].type, box_of(shape_of(array)), Place::device);
  }

  /// Nothing unless every tile is one piece there, and starts at a whole complex value.
  std::optional<Location> in_port(int port) const {
    const Port& at = pass_.ports[port];
    if (at.strides.empty()) return std::nullopt;
    View view = dense(at.array);
    view.strides = at.strides;
    for (int axis = 0; axis < job_.rank(); ++axis) {
      const Index step = pass_.tile[axis] < pass_.domain[axis] ? pass_.tile[axis] * at.strides[axis] : 0;
      if (step % size_of(complex_of(view.type)) != 0) return std::nullopt;
    }
    return Location{port, -1, view};
  }

  Location take_slot(View view) {
    const auto slot = std::ranges::find(taken_, false) - taken_.begin();
    if (slot == std::ssize(taken_)) taken_.push_back(false);
    taken_[slot] = true;
    script_.slots = std::ssize(taken_);
    Index bytes = size_of(view.type);
    for (int axis = 0; axis < job_.rank(); ++axis)
      bytes = std::max(bytes, view.strides[axis] * view.box.extent(axis));
    script_.slot_bytes = std::max(script_.slot_bytes, aligned(bytes));
    return {-1, static_cast<int>(slot), std::move(view)};
  }
  void release(const Location& location) {
    if (location.slot >= 0) taken_[location.slot] = false;
  }
  bool is_writable(const Location& location) const {
    return location.port < 0 || pass_.ports[location.port].written;
  }

  template <class Action>
  void emit(Action action, std::vector<Location> locations, double sweeps = 1, Index launches = 1) {
    const double seconds =
        2 * sweeps * static_cast<double>(locations[0].view.bytes()) / card_bytes_per_second;
    script_.seconds += seconds + static_cast<double>(launches) * seconds_per_launch;
    script_.launches.push_back({std::move(action), std::move(locations)});
  }

  void move(int array, View layout) {
    const Location moved = take_slot(std::move(layout));
    emit(Launch::Rearrange{}, {at_[array], moved});
    release(std::exchange(at_[array], moved));
  }

  int add_step(int index) {
    const Step& step = job_.steps[index];
    const auto* map = step.as<Map>();
    for (const int input : step.inputs) {
      if (map != nullptr && (map->in_place ? !is_writable(at_[input]) : !at_[input].view.is_dense()))
        move(input, dense(input));
    }
    std::vector<Location> locations;
    for (const int input : step.inputs) locations.push_back(at_[input]);
    const std::vector<int> overwritten =
        map != nullptr ? std::vector(step.outputs.size(), map->in_place ? step.inputs[0] : -1)
                       : job_.inputs_to_overwrite(index, [&](int array) {
                           return last_uses_[array] == index && at_[array].slot >= 0;
                         });
    for (std::size_t i = 0; i < overwritten.size(); ++i) {
      const int output = step.outputs[i];
      locations.push_back(at_[output] = overwritten[i] >= 0 ? std::exchange(at_[overwritten[i]], {})
                                                            : take_slot(dense(output)));
    }
    emit(Launch::OfStep{index}, std::move(locations),
         static_cast<double>(step.inputs.size() + step.outputs.size()) / 2);
    return index + 1;
  }

  /// Whether step `index` is a transform that takes over the last step's result.
  bool continues(int index) const {
    if (index >= std::ssize(job_.steps) || !job_.steps[index].as<Transform>()) return false;
    const int array = job_.steps[index].inputs[0];
    return array == job_.steps[index - 1].outputs[0] && last_uses_[array] == index;
  }
  const Transform& transform(int index) const { return *job_.steps[index].as<Transform>(); }

  /// The output in whose memory the result of step `index` can lie, as the steps after it work in place.
  std::optional<Location> destination(int index) const {
    if (index < last_read_ || !transform(index).after.is_identity()) return std::nullopt;
    while (continues(index + 1) && !transform(index + 1).real && has_no_maps(transform(index + 1))) ++index;
    const auto port = std::ranges::find(pass_.ports, job_.steps[index].outputs[0], &Port::array);
    return port != pass_.ports.end() ? in_port(static_cast<int>(port - pass_.ports.begin())) : std::nullopt;
  }

  /// A value that transforms are being applied to.
  struct Current {
    Location location;
    bool owned;    ///< No other step needs it, and it is not an input.
    double scale;  ///< Still to be applied.
  };

  void replace(Current& current, const Location& next) {
    if (current.owned && current.location.slot != next.slot) release(current.location);
    current.location = next;
    current.owned = true;
  }

  void rearrange(Current& current, const Location& to, int axis = -1, const AxisMap& map = {}) {
    emit(Launch::Rearrange{std::exchange(current.scale, 1), axis, map}, {current.location, to});
    replace(current, to);
  }

  /// A run of transforms in one direction, which share one scale. Returns the step after it.
  int add_transforms(int first) {
    int end = first + 1;
    while (continues(end) && transform(end).direction == transform(first).direction) ++end;
    const int input = job_.steps[first].inputs[0];
    Current current{at_[input], last_uses_[input] == first && is_writable(at_[input]), 1};
    if (current.owned) at_[input] = {};
    for (int index = first; index < end; ++index) current.scale *= transform(index).scale;
    for (int index = first; index < end;) index += add_plan(current, index, end);
    at_[job_.steps[end - 1].outputs[0]] = current.location;
    return end;
  }

  /// Brings the value to the length, scale and ownership that the transform needs.
  void prepare(Current& current, int index) {
    const Transform& step = transform(index);
    const View view = current.location.view;
    const bool destroys = step.real && step.direction == Direction::inverse;
    if (step.before.is_identity() && current.scale == 1 && (current.owned || !destroys)) return;
    if (step.before.is_identity() && current.owned) return rearrange(current, Location(current.location));
    // An output that is also the input has its layout, so each value then stays where it is.
    const std::optional<Location> output =
        step.real || !step.before.is_identity() ? std::nullopt : destination(index);
    const Shape shape = with_range(view.box, step.axis, 0, step.before.to).end;
    rearrange(current, output ? *output : take_slot(packed_like(view.type, shape, view.strides)), step.axis,
              step.before);
  }

  /// It refuses large prime factors in an array that spans over 2^32 values, for one.
  bool cufft_accepts(const FftShape& shape) const {
    try {
      workspace_(shape);
    } catch (const OutOfMemory&) {
      // The script must not depend on what is free at the moment.
      throw;
    } catch (const Error&) {
      return false;
    }
    return true;
  }

  /// One cuFFT plan for `count` steps from `index`, if it can take the value where it lies.
  bool try_plan(Current& current, int index, int count) {
    // A real transform is the first of a forward plan, and the last of an inverse one.
    const Transform& step =
        transform(transform(index).direction == Direction::forward ? index : index + count - 1);
    const View from = current.location.view;
    if (step.real && step.direction == Direction::inverse && !current.owned) return false;
    AxisSet axes = 0;
    Shape shape = from.box.end;
    for (int at = index; at < index + count; ++at) {
      if (has(axes, transform(at).axis) || transform(at).length == 1) return false;
      axes |= only(transform(at).axis);
      shape[transform(at).axis] = transform(at).after.from;
    }
    std::vector<Location> targets;
    if (const std::optional<Location> output = destination(index + count - 1)) targets.push_back(*output);
    if (current.owned && !step.real) targets.push_back(current.location);
    targets.push_back({.view = packed_like(step.output_type(from.type), shape, from.strides,
                                           step.real && !from.is_dense() ? step.axis : -1)});
    for (Location& to : targets) {
      const std::optional<StridedFft> fft = strided_fft(from, to.view, axes, step.axis);
      // Many small launches are slower than a transposition.
      if (!fft || (fft->launches > 4 && from.bytes() / fft->launches < 4 * MiB)) continue;
      // So are several axes with others inside them.
      if (count > 1 && fft->shape.from.stride > 4) continue;
      if (!cufft_accepts(fft->shape)) continue;
      if (to.port < 0 && to.slot < 0) to = take_slot(to.view);
      if (!is_complex(to.view.type))
        emit(Launch::HermitianEnds{step.axis, step.length, axes & ~only(step.axis)}, {current.location}, 0);
      emit(Launch::Fft{*fft, step.direction}, {current.location, to}, count, fft->launches * count);
      replace(current, to);
      return true;
    }
    return false;
  }

  /// Returns the number of steps that it took.
  int add_plan(Current& current, int index, int end) {
    const Transform& step = transform(index);
    prepare(current, index);
    int count = 1;
    while (count < 3 && index + count < end && transform(index + count - 1).after.is_identity() &&
           transform(index + count).before.is_identity() &&
           !transform(step.direction == Direction::forward ? index + count : index + count - 1).real) {
      ++count;
    }
    while (count > 0 && !try_plan(current, index, count)) --count;
    if (count == 0) {
      // With its lines contiguous cuFFT can take anything. A transform of length 1 changes only the type.
      const View view = current.location.view;
      const Type type = step.length > 1 ? view.type : step.output_type(view.type);
      rearrange(current, take_slot(packed_like(type, view.box.end, view.strides, step.axis)));
      if (step.length > 1 && !try_plan(current, index, 1))
        throw Error(fmt::format("cuFFT cannot plan lines of {} values", step.length));
      count = 1;
    }
    if (const Transform& last = transform(index + count - 1); !last.after.is_identity())
      rearrange(current, take_slot(dense(job_.steps[index + count - 1].outputs[0])), last.axis, last.after);
    return count;
  }

  const Pass& pass_;
  const Job& job_;
  const Shape& tile_;
  const WorkspaceQuery& workspace_;
  std::vector<int> last_uses_;
  int last_read_ = 0;  ///< Until this step has run, no output may be written.
  std::vector<Location> at_;
  std::vector<bool> taken_;
  Script script_;
};

}  // namespace

bool is_scripted(const Pass& pass) {
  return (pass.device_arrays || (!pass.nested && pass.tile == pass.domain)) &&
         std::ranges::all_of(pass.job.steps, [](const Step& step) {
           const auto* transform = step.as<Transform>();
           return transform != nullptr ? transform->hop == 0 && transform->is_dft() : !step.inputs.empty();
         });
}

Scripts::Scripts(const Pass& pass, const WorkspaceQuery& workspace) {
  std::vector<Shape> tiles{pass.tile};
  for (std::size_t axis = 0; axis < pass.tile.size(); ++axis) {
    const Index rest = pass.domain[axis] % pass.tile[axis];
    for (std::size_t i = 0, count = rest > 0 ? tiles.size() : 0; i < count; ++i)
      tiles.emplace_back(Shape(tiles[i]))[axis] = rest;
  }
  Index slots = 0;
  for (const Shape& tile : tiles) {
    const Script& script = by_tile.emplace_back(tile, ScriptWriter(pass, tile, workspace).write()).second;
    slots = std::max(slots, script.slots);
    slot_bytes = std::max(slot_bytes, script.slot_bytes);
    for (const Launch& launch : script.launches) {
      if (const auto* fft = std::get_if<Launch::Fft>(&launch.action))
        footprint.shared_workspace =
            std::max(footprint.shared_workspace, aligned(workspace(fft->strided.shape)));
    }
  }
  workspace_offset = slots * slot_bytes;
  sums_offset = workspace_offset + footprint.shared_workspace;
  footprint.shared_bytes = sums_offset + card_sums_bytes(pass.job);
  footprint.compute_seconds = by_tile[0].second.seconds;
}

}  // namespace bigfft::detail
