#include "schedule/schedule.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "support/text.hpp"

namespace bigfft::detail {
namespace {

std::string place_of(const Home& home, bool lenders_on_card) {
  if (!home.scratch_block.empty()) return "scratch";
  if (home.kept) return "kept spectrum";
  if (!home.boxes.empty()) return "ranks";
  if (lenders_on_card && home.own.size() == 0) return "device";
  if (home.on_card.size() == 0) return "host";
  if (home.on_card.shape() == home.shape) return "device";
  const double part = static_cast<double>(home.on_card.size()) / static_cast<double>(product(home.shape));
  return fmt::format("host ({}% on the device)", static_cast<int>(100 * part));
}

std::string places(const Schedule& schedule, const Pass& pass, bool written) {
  std::vector<std::string> names;
  for (const Port& port : pass.ports) {
    const int home = schedule.home_of[port.outer];
    const std::string name =
        home < 0 ? schedule.arrays[port.outer].name : place_of(schedule.homes[home], schedule.on_card);
    if (port.written == written && std::ranges::count(names, name) == 0) names.push_back(name);
  }
  return names.empty() ? (written ? "sums" : "nothing") : fmt::format("{}", fmt::join(names, ", "));
}

/// What all tiles use where it lies, in the engine's own memory, counts as read once.
bool stays_in_engine(const Schedule& schedule, const Pass& pass, const Port& port) {
  const int home = schedule.home_of[port.outer];
  if (home < 0 || port.buffer || !pass.is_common(port)) return false;
  return !schedule.has_card || schedule.homes[home].on_card.shape() == schedule.homes[home].shape;
}

PassReport report_of(const Schedule& schedule, const Pass& pass) {
  const std::vector<int>& caller_axes = pass.job.caller_axes;
  PassReport report{.description = fmt::format("{} -> {} -> {}", places(schedule, pass, false),
                                               pass.job.describe(), places(schedule, pass, true)),
                    .tile = Shape(std::ranges::max(caller_axes) + 1, 1)};
  const Shape tile = pass.shape_in(pass.ports[0].array, pass.tile);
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
  for (int rank = 0; rank < pass.shares.ranks(); ++rank) {
    const Box share = pass.shares[rank];
    if (share.size() == 0) continue;
    ++report.busy_ranks;
    report.tiles += Tiling(share, pass.tile).count();
    for (const Port& port : pass.ports) {
      report.bytes += stays_in_engine(schedule, pass, port) ? schedule.arrays[port.outer].bytes()
                                                            : pass.bytes_through(port, share.shape());
    }
  }
  if (const Index runs = schedule.runs_of(pass); runs > 1) {
    report.description = fmt::format("{} times: {}", runs, report.description);
    report.tiles *= runs;
    report.bytes *= runs;
  }
  return report;
}

}  // namespace

const Endpoint* Schedule::endpoint(int array, const Setting& setting) const {
  if (const auto at = std::ranges::find(inputs, array); at != inputs.end())
    return &setting.inputs[at - inputs.begin()];
  const auto at = std::ranges::find(outputs, array);
  return at != outputs.end() ? &setting.outputs[at - outputs.begin()] : nullptr;
}

std::set<int> Schedule::common_arrays() const {
  std::set<int> found;
  for (const Pass& pass : passes) {
    for (const Port& port : pass.ports) {
      if (pass.is_common(port) && writer[port.outer] >= 0 && !arrays[port.outer].constant &&
          arrays[port.outer].name.empty())
        found.insert(port.outer);
    }
  }
  return found;
}

void Schedule::find_uses() {
  writer.assign(arrays.size(), -1);
  last_reader = writer;
  for (int index = 0; index < std::ssize(passes); ++index) {
    for (const Port& port : passes[index].ports) (port.written ? writer : last_reader)[port.outer] = index;
  }
  const auto first = std::ranges::find_if(passes, &Pass::repeated);
  const auto end = std::find_if_not(first, passes.end(), std::mem_fn(&Pass::repeated));
  const auto keep = [&](int array) {
    last_reader[array] = std::max(last_reader[array], static_cast<int>(end - passes.begin()));
  };
  for (auto pass = first; pass != end; ++pass) {
    for (const Port& port : pass->ports) {
      if (writer[port.outer] < first - passes.begin()) keep(port.outer);
    }
  }
  for (const Carry& carry : carries) keep(carry.next);
}

bool Schedule::crawls() const {
  constexpr double slow_bytes_per_second = 5e7;
  double bytes = 0;
  for (const Pass& pass : passes) {
    for (const Port& port : pass.ports) bytes += static_cast<double>(arrays[port.outer].bytes());
  }
  return seconds > 1 + bytes / ranks / slow_bytes_per_second;
}

std::vector<PassReport> Schedule::report() const {
  std::vector<PassReport> reports;
  for (const Pass& pass : passes) {
    if (pass.is_constant()) continue;
    PassReport& report = reports.emplace_back(report_of(*this, pass));
    // If one buffer takes it all, the tiles that tell of the device budget are the engine's.
    if (report.tiles == 1 && pass.inner && pass.inner->passes.size() == 1 && !resumable && !split) {
      const PassReport inner = report_of(*pass.inner, pass.inner->passes[0]);
      report.tiles = inner.tiles;
      report.tile = inner.tile;
    }
  }
  return reports;
}

std::string Schedule::text() const {
  std::string text = fmt::format("{} ranks, {}\n", ranks, resumable ? "on disk" : "in memory");
  if (columns > 1) text += fmt::format("in {} columns\n", columns);
  for (const Pass& pass : passes) {
    text += pass.job.text();
    if (pass.brief) text += "in brief\n";
    if (resumable) text += fmt::format("in tiles of {}\n", shape_text(pass.tile));
  }
  for (const Home& home : homes)
    text += fmt::format("home {} in {} {}\n", shape_text(home.shape), home.lender,
                        shape_text(home.scratch_block));
  return text;
}

}  // namespace bigfft::detail
