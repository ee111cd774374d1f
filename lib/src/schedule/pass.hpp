#pragma once

#include "schedule/steps.hpp"

namespace bigfft::detail {

enum class Role { input, intermediate, output, kernel, kernel_spectrum, sums };

constexpr bool is_between_passes(Role role) {
  return role == Role::intermediate || role == Role::kernel_spectrum;
}

/// The memory for one shape of tile.
struct Footprint {
  Index lane_bytes = 0;      ///< For each tile in flight.
  Index shared_bytes = 0;    ///< Once.
  Index lane_workspace = 0;  ///< How much of each is the FFT library's workspace.
  Index shared_workspace = 0;

  Index bytes(int lanes) const { return lanes * lane_bytes + shared_bytes; }
  Index workspace(int lanes) const { return lanes * lane_workspace + shared_workspace; }
};

/// One sweep from a source to a destination, in tiles that are whole along the axes it transforms.
struct Pass {
  Steps steps{};
  Role source = Role::input;
  Role destination = Role::output;
  Role kernel = Role::kernel;  ///< The second source, if the steps have one.
  Shape shape{};               ///< Of the source.
  Shape tile{};
  int lanes = 1;  ///< Tiles in flight.
  Footprint footprint{};

  Index bytes() const { return footprint.bytes(lanes); }
  bool is_for_kernel() const { return destination == Role::kernel_spectrum; }
  /// For a box of the source.
  Index bytes_read(const Box& box) const { return box.size() * size_of(steps.input_type); }
  Index bytes_written(const Box& box) const {
    return steps.has_output() ? steps.output_box(box).size() * size_of(steps.output_type()) : 0;
  }
};

/// The ways to group `steps` into passes, those with the fewest passes and the longest runs first. The
/// last has one axis in each pass. Tiles are not yet chosen.
std::vector<std::vector<Pass>> groupings(const Steps& steps, const Shape& shape);

/// The box that each pass reads when the job's input is `box`.
std::vector<Box> source_boxes(const std::vector<Pass>& passes, const Steps& steps, const Box& box);

/// The smallest shape that holds all that the passes write to `role`; empty if they write nothing there.
/// They can then work in place in it, since a tile owns whole lines along each axis that it resizes.
Shape bounding_shape(const std::vector<Pass>& passes, Role role);
/// The bytes of such a store, which holds complex values of the precision of `type`.
Index store_bytes(const Shape& shape, Type type);

/// `intermediate` says in words where that store is.
PassReport report_of(const Pass& pass, const std::string& intermediate);

}  // namespace bigfft::detail
