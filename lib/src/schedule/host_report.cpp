#include <fmt/format.h>

#include "schedule/host_schedule.hpp"
#include "support/text.hpp"

namespace bigfft::detail {
namespace {

/// Calls body(box, count) for each different shape among a pass's tiles: full or short along each axis.
template <class Body>
void for_each_tile_shape(const Pass& pass, const Body& body) {
  for (unsigned short_axes = 0; short_axes < 1U << pass.tile.size(); ++short_axes) {
    Shape shape = pass.tile;
    Index count = 1;
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      if ((short_axes >> axis & 1) != 0) {
        shape[axis] = pass.shape[axis] % pass.tile[axis];
      } else {
        count *= pass.shape[axis] / pass.tile[axis];
      }
    }
    if (product(shape) > 0) body(box_of(shape), count);
  }
}

/// The device level's passes, summed over all of the host level's tiles.
std::vector<PassReport> inner_report(const HostPass& outer) {
  const std::vector<Pass>& passes = outer.inner.passes;
  // The inner level's input and output are the outer pass's stores.
  DeviceSchedule renamed = outer.inner;
  for (Pass& pass : renamed.passes) {
    if (pass.source == Role::input) pass.source = outer.pass.source;
    if (pass.destination == Role::output) pass.destination = outer.pass.destination;
  }
  std::vector<PassReport> reports = renamed.report();
  for (PassReport& report : reports) report.tiles = report.bytes = 0;
  for_each_tile_shape(outer.pass, [&](const Box& tile, Index count) {
    const std::vector<Box> boxes = source_boxes(passes, outer.pass.steps, tile);
    for (std::size_t i = 0; i < passes.size(); ++i) {
      reports[i].tiles += count * Tiling(boxes[i], passes[i].tile).count();
      reports[i].bytes += count * (passes[i].bytes_read(boxes[i]) + passes[i].bytes_written(boxes[i]));
    }
  });
  return reports;
}

PassReport outer_report(const HostPass& outer, const char* intermediate) {
  PassReport report = report_of(outer.pass, intermediate);
  report.tiles = 0;
  for (const Box& share : outer.shares) report.tiles += Tiling(share, outer.pass.tile).count();
  return report;
}

}  // namespace

std::vector<PassReport> HostSchedule::report() const {
  std::vector<PassReport> reports;
  for (const HostPass& outer : passes) {
    const std::vector<PassReport> part = has_to_split()
                                             ? std::vector{outer_report(outer, on_disk ? "scratch" : "ranks")}
                                             : inner_report(outer);
    reports.insert(reports.end(), part.begin(), part.end());
  }
  return reports;
}

std::string HostSchedule::fingerprint() const {
  std::string text = fmt::format("{} ranks, {}", ranks, on_disk ? "on disk" : "in memory");
  for (const HostPass& outer : passes) {
    text += fmt::format("; {} of {}", outer.pass.steps.describe(), shape_text(outer.pass.shape));
    if (on_disk) text += fmt::format(" in {}", shape_text(outer.pass.tile));
  }
  return text;
}

}  // namespace bigfft::detail
