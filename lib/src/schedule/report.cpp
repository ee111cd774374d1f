#include "schedule/report.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace bigfft::detail {
namespace {

/// The shapes that the tiles of `whole` have, and how many have each.
std::vector<std::pair<Shape, Index>> tile_shapes(const Shape& whole, const Shape& tile) {
  std::vector<std::pair<Shape, Index>> shapes{{whole, 1}};
  for (std::size_t axis = 0; axis < tile.size(); ++axis) {
    for (std::size_t i = 0, count = whole[axis] > tile[axis] ? shapes.size() : 0; i < count; ++i) {
      if (const Index rest = whole[axis] % tile[axis]; rest > 0)
        shapes.emplace_back(std::pair(shapes[i])).first[axis] = rest;
      shapes[i].first[axis] = tile[axis];
      shapes[i].second *= whole[axis] / tile[axis];
    }
  }
  return shapes;
}

const Home* home_at(const Schedule& schedule, const Port& port) {
  const int home = schedule.home_of[port.outer];
  return home >= 0 ? &schedule.homes[home] : nullptr;
}

/// What all tiles use where it lies, in the engine's own memory, counts as read once.
bool stays_in_engine(const Schedule& schedule, const Pass& pass, const Port& port) {
  const Home* home = home_at(schedule, port);
  return home != nullptr && !port.buffer && pass.is_common(port) &&
         (!schedule.has_card || home->is_on_device());
}

/// The part of what goes through a port that crosses between host and GPU.
double linked_fraction(const Schedule& schedule, const Port& port) {
  const Home* home = home_at(schedule, port);
  if (!schedule.has_card) return 0;
  if (home == nullptr || port.on_disk) return schedule.device_arrays ? 0 : 1;
  return schedule.device_arrays ? home->fraction_in(home->own) : 1 - home->fraction_in(home->device_part);
}

Index part_of(Index bytes, double fraction) {
  return fraction == 1 ? bytes : static_cast<Index>(static_cast<double>(bytes) * fraction);
}

Movement sweep_of(const Schedule& schedule, const Pass& pass, const Shape& share);

/// Of the passes that the work on each of a share's tiles takes.
Movement inner_movement(const Pass& outer, const Shape& share) {
  Movement movement;
  for (const auto& [tile, count] : tile_shapes(share, outer.tile)) {
    for (const Pass& pass : outer.inner->passes) {
      Shape part = pass.domain;
      for (int axis = 0; axis < pass.job.rank(); ++axis) {
        if (!has(outer.whole, axis)) part[axis] = std::min(part[axis], tile[axis]);
      }
      movement.add(sweep_of(*outer.inner, pass, part), count);
    }
  }
  return movement;
}

Movement sweep_of(const Schedule& schedule, const Pass& pass, const Shape& share) {
  Movement movement{.tiles = Tiling(box_of(share), pass.tile).count()};
  const Box on_engines = pass.deal.for_engines(box_of(share));
  const Index dealt = Tiling(on_engines, pass.tile).count();
  for (int engine = 0; engine < pass.deal.engines; ++engine)
    movement.engine_tiles.push_back((dealt + pass.deal.engines - 1 - engine) / pass.deal.engines);
  for (const Port& port : pass.ports) {
    const Index bytes = pass.bytes_through(port, share);
    movement.bytes_read += port.written ? 0 : bytes;
    movement.bytes += stays_in_engine(schedule, pass, port) ? schedule.arrays[port.outer].bytes() : bytes;
    movement.link_bytes +=
        part_of(pass.bytes_through(port, on_engines.shape()), linked_fraction(schedule, port));
    movement.disk_bytes += port.on_disk ? bytes : 0;
  }
  if (schedule.has_card && pass.inner && pass.inner->passes.size() > 1) {
    const Movement inner = inner_movement(pass, share);
    movement.link_bytes = inner.link_bytes;
    if (inner.engine_tiles.size() > 1) movement.engine_tiles = inner.engine_tiles;
  }
  return movement;
}

std::string place_of(const Home& home, bool lenders_on_device) {
  if (!home.scratch_block.empty()) return "scratch";
  if (home.kept) return "kept spectrum";
  if (!home.boxes.empty()) return "ranks";
  if (home.is_on_device() || (lenders_on_device && home.own.size() == 0)) return "device";
  if (home.device_part.size() == 0) return "host";
  return fmt::format("host ({}% on the device)", static_cast<int>(100 * home.fraction_in(home.device_part)));
}

std::string places(const Schedule& schedule, const Pass& pass, bool written) {
  std::vector<std::string> names;
  for (const Port& port : pass.ports) {
    const Home* home = home_at(schedule, port);
    const std::string name =
        home == nullptr ? schedule.arrays[port.outer].name : place_of(*home, schedule.device_arrays);
    if (port.written == written && std::ranges::count(names, name) == 0) names.push_back(name);
  }
  return names.empty() ? (written ? "sums" : "nothing") : fmt::format("{}", fmt::join(names, ", "));
}

std::string description_of(const Schedule& schedule, const Pass& pass) {
  const Index runs = schedule.runs_of(pass);
  return fmt::format("{}{}{} -> {} -> {}",
                     schedule.parts() > 1 ? fmt::format("in each of {} parts: ", schedule.parts()) : "",
                     runs > 1 ? fmt::format("{} times: ", runs) : "", places(schedule, pass, false),
                     pass.job.describe(), places(schedule, pass, true));
}

PassReport report_of(const Schedule& schedule, const Pass& pass, const EngineModel& engine) {
  const std::vector<int>& caller_axes = pass.job.caller_axes;
  PassReport report{.description = description_of(schedule, pass),
                    .tile = Shape(std::ranges::max(caller_axes) + 1, 1)};
  const Shape tile = pass.shape_in(pass.main_array(), pass.tile);
  const AxisSet transformed = pass.job.transformed_axes();
  const Shape grid = pass.shares.grid();
  if (!grid.empty()) report.grid = report.tile;
  AxisSet named = 0;
  for (int axis = 0; axis < pass.job.rank(); ++axis) {
    report.tile[caller_axes[axis]] *= tile[axis];
    if (!grid.empty()) report.grid[caller_axes[axis]] *= grid[axis];
    if (has(transformed, axis)) named |= only(caller_axes[axis]);
  }
  report.axes = listed(named);
  report.peers = pass.traffic.peers;
  report.messages = pass.traffic.messages;
  report.message_bytes = pass.traffic.bytes;
  Movement all;
  for (int rank = 0; rank < pass.shares.ranks(); ++rank) {
    const Movement own = movement_of(schedule, pass, rank);
    report.busy_ranks += own.tiles > 0 ? 1 : 0;
    all.add(own);
  }
  report.tiles = all.tiles;
  report.bytes = all.bytes;
  report.link_bytes = all.link_bytes;
  report.disk_bytes = all.disk_bytes;
  all.engine_tiles.resize(engine.count());
  for (int index = 0; index < engine.count(); ++index) {
    report.engines.push_back({engine.names[index], all.engine_tiles[index]});
    all.tiles -= all.engine_tiles[index];
  }
  if (pass.deal.on_host) report.engines.push_back({engine.host->names[0], all.tiles});
  return report;
}

}  // namespace

void Movement::add(const Movement& more, Index times) {
  tiles += times * more.tiles;
  bytes_read += times * more.bytes_read;
  bytes += times * more.bytes;
  link_bytes += times * more.link_bytes;
  disk_bytes += times * more.disk_bytes;
  engine_tiles.resize(std::max(engine_tiles.size(), more.engine_tiles.size()));
  for (std::size_t i = 0; i < more.engine_tiles.size(); ++i) engine_tiles[i] += times * more.engine_tiles[i];
}

Movement movement_of(const Schedule& schedule, const Pass& pass, int rank) {
  Movement movement;
  const Box share = pass.shares[rank];
  if (share.size() == 0) return movement;
  if (schedule.part.empty()) {
    movement.add(sweep_of(schedule, pass, share.shape()), schedule.runs_of(pass));
    return movement;
  }
  for (const auto& [batches, count] : tile_shapes(schedule.batches[rank].shape(), schedule.part)) {
    Shape part = share.shape();
    for (std::size_t axis = 0; axis < part.size(); ++axis) {
      if (schedule.part[axis] != unlimited) part[axis] = std::min(part[axis], batches[axis]);
    }
    movement.add(sweep_of(schedule, pass, part), count * schedule.runs_of(pass));
  }
  return movement;
}

Movement movement_of(const Schedule& schedule) {
  Movement movement;
  for (const Pass& pass : schedule.passes) {
    if (!pass.is_constant()) movement.add(movement_of(schedule, pass, pass.shares.fullest()));
  }
  return movement;
}

std::vector<PassReport> pass_reports(const Schedule& schedule, const EngineModel& engine) {
  std::vector<PassReport> reports;
  for (const Pass& pass : schedule.passes) {
    if (pass.is_constant()) continue;
    PassReport& report = reports.emplace_back(report_of(schedule, pass, engine));
    // If one buffer takes it all, the tiles that tell of the device budget are the engine's.
    if (report.tiles == 1 && pass.inner && pass.inner->passes.size() == 1 && !schedule.resumable &&
        !schedule.split) {
      const PassReport inner = report_of(*pass.inner, pass.inner->passes[0], engine);
      report.tiles = inner.tiles;
      report.tile = inner.tile;
      report.engines = inner.engines;
    }
  }
  return reports;
}

}  // namespace bigfft::detail
