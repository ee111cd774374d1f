#include "files/open/defaults.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include <bigfft/errors.hpp>

#include "files/open/opening_line.hpp"
#include "formats/bytes.hpp"
#include "support/text.hpp"

namespace bigfft::detail {
namespace {

using formats::AxisRole;
using formats::role_of;

template <class Test>
std::vector<int> axes_where(std::size_t rank, const Test& test) {
  std::vector<int> axes;
  for (int axis = 0; axis < static_cast<int>(rank); ++axis) {
    if (test(axis)) axes.push_back(axis);
  }
  return axes;
}

std::vector<int> axes_longer_than_one(const Shape& shape) {
  return axes_where(shape.size(), [&](int axis) { return shape[axis] > 1; });
}

bool is_batch_role(AxisRole role) { return role != AxisRole::unknown && role != AxisRole::space; }

AxisRole role_among(const formats::Metadata& metadata, int axis) {
  // Satellite images call their rows lines and their columns samples.
  const auto is_line = [](const formats::Axis& other) { return lower_case(other.name).starts_with("line"); };
  const bool is_column = lower_case(metadata.axes[axis].name).starts_with("sample") &&
                         std::ranges::any_of(metadata.axes, is_line);
  return is_column ? AxisRole::space : role_of(metadata.axes[axis]);
}

bool units_convert(const formats::Axis& axis, const std::string& unit) {
  return axis.unit == unit || axis.in_unit(unit) ||
         (axis.unit.starts_with("degree") && unit.starts_with("degree"));
}

}  // namespace

std::vector<int> default_axes(const formats::Metadata& metadata, const Shape& shape) {
  std::vector<int> axes = axes_where(
      shape.size(), [&](int axis) { return shape[axis] > 1 && !is_batch_role(role_among(metadata, axis)); });
  if (axes.empty()) axes = axes_longer_than_one(shape);
  if (axes.empty()) axes.push_back(static_cast<int>(shape.size()) - 1);
  return axes;
}

std::optional<int> doubtful_axis(const formats::Metadata& metadata, const Shape& shape) {
  const std::vector<int> axes = default_axes(metadata, shape);
  if (std::ranges::count_if(axes, [&](int axis) { return shape[axis] >= 32; }) < 2) return {};
  const auto found = std::ranges::find_if(
      axes, [&](int axis) { return shape[axis] <= 4 && role_among(metadata, axis) == AxisRole::unknown; });
  return found == axes.end() ? std::nullopt : std::optional(*found);
}

void refuse_doubtful_axis(const formats::Metadata& metadata, const Shape& shape, const std::string& label) {
  const std::optional<int> doubtful = doubtful_axis(metadata, shape);
  if (!doubtful) return;
  const std::vector<int> axes = default_axes(metadata, shape);
  std::vector<int> others = axes;
  std::erase(others, *doubtful);
  throw InvalidArgument(
      fmt::format("{} has the shape {}, and does not say whether axis {} holds channels or is space; give "
                  "`axes` {} to treat "
                  "each channel alone{}",
                  label, shape_text(shape), *doubtful, fmt::join(others, ","),
                  axes.size() > 3 ? "" : fmt::format(", or `axes` {} for a volume", fmt::join(axes, ","))));
}

int axis_named(const formats::Metadata& metadata, const std::string& name, const std::string& label,
               const char* parameter) {
  if (const auto number = formats::to_number<int>(name)) return *number;
  const std::size_t rank = metadata.axes.size();
  std::vector<int> found = axes_where(rank, [&](int axis) {
    return !name.empty() && lower_case(metadata.axes[axis].name) == lower_case(name);
  });
  if (const AxisRole role = role_of({.name = name}); found.empty() && is_batch_role(role))
    found = axes_where(rank, [&](int axis) { return role_among(metadata, axis) == role; });
  if (found.size() == 1) return found[0];
  throw InvalidArgument(fmt::format("`{}` '{:.40}' names {} of {}, which has the axes {}; give their numbers",
                                    parameter, name, found.empty() ? "no axis" : "several axes", label,
                                    axes_text(metadata, axes_where(rank, [](int) { return true; }))));
}

std::vector<int> axes_named(const formats::Metadata& metadata, const std::vector<std::string>& names,
                            const std::string& label) {
  std::vector<int> axes(names.size());
  std::ranges::transform(names, axes.begin(),
                         [&](const std::string& name) { return axis_named(metadata, name, label, "axes"); });
  return axes;
}

Spacing Spacing::undirected() const {
  Spacing sizes = *this;
  for (double& step : sizes.steps) step = std::abs(step);
  return sizes;
}

Spacing spacing_in(const formats::Metadata& metadata, const std::vector<int>& axes,
                   const std::string& label) {
  const auto refuse = [&](const std::string& fault) {
    throw InvalidArgument(fmt::format(
        "{} has {}; give `spacing` the steps, or 1 to count in cells, or leave the axis out with `axes`",
        label, fault));
  };
  Spacing spacing{.unit = metadata.axes.at(axes.back()).unit};
  for (const int i : axes) {
    const formats::Axis& axis = metadata.axes.at(i);
    if (!axis.step) {
      refuse(fmt::format("{} along axis {}",
                         axis.has_unusable_coordinates ? "uneven or unreadable coordinates"
                         : axis.coordinates.empty()    ? "no voxel size or coordinates"
                                                       : "uneven coordinates",
                         axes_text(metadata, {i})));
    }
    spacing.steps.push_back(axis.in_unit(spacing.unit).value_or(axis).step.value_or(0));
  }
  for (const int i : axes) {
    if (units_convert(metadata.axes[i], spacing.unit)) continue;
    refuse(fmt::format("units that do not convert, '{:.40}' along axis {} and '{:.40}' along axis {}",
                       metadata.axes[i].unit, axes_text(metadata, {i}), spacing.unit,
                       axes_text(metadata, {axes.back()})));
  }
  if (spacing.unit.starts_with("degree")) spacing.unit = "degrees";
  return spacing;
}

Spacing default_spacing(const formats::Metadata& metadata, const std::vector<int>& axes,
                        const std::string& label) {
  const auto is_placed = [&](int i) {
    return metadata.axes.at(i).step || metadata.axes[i].coordinates.size() > 1 ||
           metadata.axes[i].has_unusable_coordinates;
  };
  return std::ranges::any_of(axes, is_placed) ? spacing_in(metadata, axes, label) : Spacing();
}

Boundary default_boundary(const formats::Metadata& metadata) {
  return metadata.is_picture ? Boundary::reflect : Boundary::wrap;
}

}  // namespace bigfft::detail
