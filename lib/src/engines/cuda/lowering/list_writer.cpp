#include "engines/cuda/lowering/list_writer.hpp"

#include <algorithm>
#include <utility>

namespace bigfft::detail {
namespace {

/// Whether a launch that takes whole lines along `axis`, or single values, may write one port as it reads
/// another. Two ports are one array only if their strides agree, or those of their real and complex rows.
bool spares_other_lines_of(const View& from, const View& to, int axis) {
  const auto has_rows = [&](int along) {
    return from.strides[along] == size_of(from.type) && to.strides[along] == size_of(to.type);
  };
  bool same_lines = from.type == to.type || (axis >= 0 && has_rows(axis));
  for (int other = 0; other < std::ssize(from.strides); ++other) {
    if (from.box.extent(other) > 1 && to.box.extent(other) > 1 && from.strides[other] != to.strides[other] &&
        !has_rows(other))
      return true;
    same_lines &= other == axis || from.box.extent(other) == to.box.extent(other);
  }
  return same_lines;
}

/// Line kernels are fastest if rows start where the card's cache lines do, or at least its sectors.
View with_aligned_rows(View view) {
  Shape shape = view.box.end;
  const Index element = size_of(view.type);
  const Index row = shape.back() * element;
  if (row >= 256 && product(shape) > shape.back())
    shape.back() = round_up(row, row >= KiB ? 128 : 32) / element;
  view.strides = dense_strides(shape, element);
  return view;
}

}  // namespace

ListWriter::ListWriter(const Pass& pass, const LoweredPass& lowered, const SweepOrder& order,
                       const Shape& tile, const WorkspaceQuery& workspace, const CardLimits& limits)
    : pass_(pass),
      job_(pass.job),
      lowered_(lowered),
      order_(order),
      workspace_(workspace),
      limits_(limits),
      placer_(pass, tile, lowered.streams, lowered.exact),
      last_uses_(job_.arrays.size(), -1),
      targets_(job_.arrays.size(), -1),
      at_(job_.arrays.size()),
      list_{tile} {
  for (const SweepOrder::Group& group : order.groups) {
    for (const int index : group.steps) {
      for (const int array : job_.steps[index].inputs) last_uses_[array] = static_cast<int>(steps_.size());
      kernels_.push_back(group.axis >= 0 && index == group.steps[0] ? &group : nullptr);
      steps_.push_back(index);
    }
  }
  for (int port = 0; port < std::ssize(job_.inputs); ++port) {
    if (placer_.in_port(port)) last_read_ = std::max(last_read_, last_uses_[job_.inputs[port]]);
  }
  for (const int output : job_.outputs) last_uses_[output] = static_cast<int>(steps_.size());
  if (pass.device_arrays) find_targets();
}

void ListWriter::find_targets() {
  for (int port = static_cast<int>(job_.inputs.size()); port < std::ssize(pass_.ports); ++port)
    targets_[pass_.ports[port].array] = port;
  int end = static_cast<int>(steps_.size());
  for (auto group = order_.groups.rbegin(); group != order_.groups.rend(); ++group) {
    const int first = end - static_cast<int>(group->steps.size());
    const Step& step = step_at(first);
    const auto* transform = step.as<Transform>();
    const bool works_in_place = group->axis >= 0 || step.as<Pointwise>() ||
                                (transform != nullptr && transform->is_dft() &&
                                 transform->before.is_identity() && transform->after.is_identity());
    std::vector<int> made;
    std::vector<int> loaded;
    for (int position = first; position < end && works_in_place; ++position) {
      std::ranges::copy_if(step_at(position).inputs, std::back_inserter(loaded),
                           [&](int array) { return std::ranges::count(made, array) == 0; });
      for (const int output : step_at(position).outputs) {
        made.push_back(output);
        const auto source = std::ranges::find_if(loaded, [&](int input) {
          return last_uses_[input] <= position && targets_[input] < 0 &&
                 job_.arrays[input].type == job_.arrays[output].type &&
                 job_.arrays[input].shape == job_.arrays[output].shape;
        });
        if (source != loaded.end()) targets_[*source] = targets_[output];
      }
    }
    end = first;
  }
}

LaunchList ListWriter::write() && {
  for (int port = 0; port < std::ssize(job_.inputs); ++port) {
    const int array = job_.inputs[port];
    at_[array] = placer_.take(
        placer_.in_port(port).value_or(TileLocation{.array = array, .view = placer_.dense(array)}),
        lowered_.streams ? Placer::Kind::lane : Placer::Kind::any);
    if (at_[array].port < 0) transfer(port);
  }
  for (int position = 0; position < std::ssize(steps_);) {
    int next = kernels_[position] != nullptr ? add_lines(position) : position;
    if (next == position)
      next = step_at(position).as<Transform>() ? add_transforms(position) : add_step(position);
    for (; position < next; ++position) {
      for (const auto* arrays : {&step_at(position).inputs, &step_at(position).outputs}) {
        for (const int array : *arrays) {
          if (last_uses_[array] < next) placer_.release(std::exchange(at_[array], {}));
        }
      }
    }
  }
  finish();
  list_.slots = placer_.slots();
  return std::move(list_);
}

void ListWriter::finish() {
  const auto for_each_output = [&](const auto& body) {
    for (int port = static_cast<int>(job_.inputs.size()); port < std::ssize(pass_.ports); ++port) {
      const int array = pass_.ports[port].array;
      if (at_[array].port != port) body(port, array, at_[array]);
    }
  };
  // Those in shared slots go first, while the lane is sure to have room for them.
  for_each_output([&](int /*port*/, int array, const TileLocation& at) {
    if (lowered_.streams && !placer_.in_lane(at)) move(array, Placer::Kind::lane);
  });
  for_each_output([&](int port, int array, const TileLocation& at) {
    const bool is_in_the_way = at.port >= 0 && placer_.is_writable(at);
    // The copy engines take only rows.
    if (is_in_the_way || (pass_.ports[port].strides.empty() && !at.view.is_dense())) move(array);
    if (lowered_.streams && !placer_.in_lane(at)) move(array, Placer::Kind::lane);
  });
  for_each_output([&](int port, int /*array*/, const TileLocation& /*at*/) { transfer(port); });
}

void ListWriter::emit(Launch launch, double sweeps, Index launches) {
  constexpr double card_bytes_per_second = 2.4e12;
  constexpr double seconds_per_launch = 4e-6;
  list_.seconds +=
      2 * sweeps * static_cast<double>(launch.locations[0].view.bytes()) / card_bytes_per_second +
      static_cast<double>(launches) * seconds_per_launch;
  list_.launches.push_back(std::move(launch));
}

void ListWriter::transfer(int port) {
  const int array = pass_.ports[port].array;
  Launch launch{Launch::Transfer{port}, {at_[array]}};
  if (lowered_.streams) {
    launch.locations.push_back(placer_.take({.array = array, .view = at_[array].view}, Placer::Kind::shared));
    placer_.release(launch.locations[1]);
  }
  emit(std::move(launch), pass_.device_arrays ? 1 : 0);
}

void ListWriter::move(int array, Placer::Kind kind) {
  const TileLocation moved = placer_.take({.array = array, .view = placer_.dense(array)}, kind);
  emit({Launch::Rearrange{}, {at_[array], moved}});
  placer_.release(std::exchange(at_[array], moved));
}

std::optional<TileLocation> ListWriter::destination(int array, int position) const {
  const int port = targets_[array];
  if (port < 0 || position < last_read_ || placer_.is_taken(port)) return std::nullopt;
  std::optional<TileLocation> location = placer_.in_port(port);
  if (location) location->array = array;
  return location;
}

TileLocation ListWriter::place(int array, int position, const std::vector<TileLocation>& sources, int axis,
                               const View& layout) {
  const std::optional<TileLocation> output = destination(array, position);
  if (output && std::ranges::all_of(sources, [&](const TileLocation& source) {
        return placer_.is_writable(source) || spares_other_lines_of(source.view, output->view, axis);
      })) {
    return placer_.take(*output);
  }
  for (const bool in_port : {true, false}) {
    for (const TileLocation& source : sources) {
      TileLocation& spent = at_[source.array];
      if ((in_port ? spent.port < 0 || spent.port != targets_[array] : spent.slot < 0) ||
          last_uses_[source.array] > position || spent.view.type != layout.type ||
          job_.arrays[source.array].shape != job_.arrays[array].shape ||
          pass_.reach[source.array] != pass_.reach[array]) {
        continue;
      }
      spent.array = array;
      return std::exchange(spent, {});
    }
  }
  return placer_.take({.array = array, .view = layout});
}

int ListWriter::add_step(int position) {
  const Step& step = step_at(position);
  const auto* map = step.as<Map>();
  // The caller's kernel is fastest, and simplest, with all its tiles in one order.
  for (const int input : step.inputs) {
    if (map != nullptr && (map->in_place ? !placer_.is_writable(at_[input]) : !at_[input].view.is_dense()))
      move(input);
  }
  std::vector<TileLocation> sources;
  for (const int input : step.inputs) sources.push_back(at_[input]);
  Launch launch{Launch::OfStep{steps_[position]}, sources};
  for (const int output : step.outputs) {
    View layout = placer_.dense(output);
    if (map == nullptr) {
      // In the order of the largest input, so that neighbouring threads read neighbours too.
      if (!sources.empty() && sources[0].slot >= 0 && sources[0].view.box == layout.box)
        layout = packed_like(layout.type, layout.box.end, sources[0].view.strides);
      at_[output] = place(output, position, sources, -1, layout);
    } else if (map->in_place) {
      at_[output] = std::exchange(at_[step.inputs[0]], {});
      at_[output].array = output;
    } else {
      at_[output] = placer_.take({.array = output, .view = layout});
    }
    launch.locations.push_back(at_[output]);
  }
  const double sweeps = static_cast<double>(launch.locations.size()) / 2;
  emit(std::move(launch), sweeps);
  return position + 1;
}

int ListWriter::add_lines(int position) {
  const SweepOrder::Group& group = *kernels_[position];
  const int end = position + static_cast<int>(group.steps.size());
  LineWork work = order_.work_of(pass_, group, list_.tile);
  std::vector<TileLocation> sources;
  for (const Step& step : work.steps) {
    for (const int input : step.inputs) {
      if (at_[input].array >= 0 && std::ranges::count(sources, input, &TileLocation::array) == 0)
        sources.push_back(at_[input]);
    }
  }
  const std::pair before(at_, placer_);
  std::vector<TileLocation> locations = sources;
  for (int maker = position; maker < end; ++maker) {
    for (const int output : step_at(maker).outputs) {
      if (std::ranges::count(work.stored, output) == 0) continue;
      const View& dense = work.views[output];
      const bool pads = pass_.device_arrays && targets_[output] < 0;
      at_[output] = place(output, maker, sources, group.axis, pads ? with_aligned_rows(dense) : dense);
      locations.push_back(at_[output]);
    }
  }
  double bytes = 0;
  for (const TileLocation& location : locations) {
    work.views[location.array] = location.view;
    bytes += static_cast<double>(location.view.bytes());
  }
  // The groups were chosen for dense arrays, and other strides may ask too much of the chip.
  const double efficiency = locations.empty() ? 0 : CardLines::efficiency_of(work, limits_);
  if (efficiency == 0) {
    std::tie(at_, placer_) = before;
    return position;
  }
  const double sweeps = bytes / 2 / static_cast<double>(locations[0].view.bytes()) / efficiency;
  emit({Launch::Lines{group.steps, std::move(work)}, std::move(locations)}, sweeps);
  return end;
}

}  // namespace bigfft::detail
