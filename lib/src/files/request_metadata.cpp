#include "files/request_metadata.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <utility>

namespace bigfft::detail {

std::optional<std::string> common_unit(const formats::Metadata& metadata, const std::vector<int>& axes) {
  const std::string& unit = metadata.axes.at(axes.back()).unit;
  const auto is_alike = [&](int i) {
    const formats::Axis& axis = metadata.axes.at(i);
    return axis.unit == unit || axis.in_unit(unit) ||
           (axis.unit.starts_with("degree") && unit.starts_with("degree"));
  };
  return std::ranges::all_of(axes, is_alike) ? std::optional(unit) : std::nullopt;
}

std::vector<double> spacing_in(const formats::Metadata& metadata, const std::vector<int>& axes,
                               const std::string& label, std::vector<std::string>& warnings) {
  std::vector<double> steps;
  for (const int i : axes) {
    const formats::Axis& axis = metadata.axes.at(i);
    if (!axis.step) {
      throw InvalidArgument(fmt::format(
          "--spacing auto: {} has {} along axis {}; give --spacing its steps, or leave the axis out with "
          "--axes",
          label, axis.coordinates.empty() ? "no voxel size or coordinates" : "uneven coordinates", i));
    }
    steps.push_back(std::abs(*axis.in_unit(metadata.axes.at(axes.back()).unit).value_or(axis).step));
  }
  if (!common_unit(metadata, axes)) {
    warnings.push_back(
        fmt::format("--spacing auto: the axes of {} have units that do not convert, so each step is in its "
                    "own; --axes can leave one out",
                    label));
  }
  return steps;
}

void compare_steps(const formats::Metadata& field, const std::vector<int>& axes, const ChosenArray& second,
                   std::vector<std::string>& warnings) {
  const std::vector<formats::Axis> others = second.metadata(warnings).axes;
  for (std::size_t i = 0; i < axes.size(); ++i) {
    const formats::Axis& own = field.axes[axes[i]];
    const auto other = others.at(others.size() == field.axes.size() ? axes[i] : i).in_unit(own.unit);
    if (!own.step || !other || !other->step || own.has_step(*other->step, own.unit)) continue;
    return warnings.push_back(
        fmt::format("{} has a step of {:.4g} {:.40} along axis {}, and the input one of {:.4g}; it is taken "
                    "to lie on the input's grid",
                    second.label(), std::abs(*other->step), own.unit, axes[i], std::abs(*own.step)));
  }
}

void rescale_steps(formats::Metadata& metadata, const Shape& from, const Shape& to) {
  for (std::size_t i = 0; i < metadata.axes.size(); ++i) {
    if (from[i] == to[i]) continue;
    formats::Axis& axis = metadata.axes[i];
    const bool was_listed = !std::exchange(axis.coordinates, {}).empty();
    axis.stride = static_cast<double>(from[i]) / static_cast<double>(to[i]);
    if (axis.step) *axis.step *= axis.stride;
    if (was_listed) axis.coordinates = axis.values(to[i]);
    axis.coordinate_digits = std::numeric_limits<double>::digits;
  }
}

formats::Metadata metadata_after(const FileOperation& operation, formats::Metadata metadata,
                                 const std::vector<int>& axes) {
  if (!std::holds_alternative<Filter>(operation) && !std::holds_alternative<FileDeconvolution>(operation) &&
      !std::holds_alternative<Resampling>(operation)) {
    metadata.notes.clear();
  }
  if (!std::holds_alternative<FileCorrelation>(operation)) return metadata;
  // Its indices are shifts, not places or dates.
  for (const int i : axes) {
    formats::Axis& axis = metadata.axes[i];
    const std::string unit =
        axis.unit.starts_with("degree") ? "" : axis.unit.substr(0, axis.unit.find(" since "));
    axis = {axis.name, unit, axis.step};
  }
  if (metadata.cell)
    metadata.cell = {.angles = metadata.cell->angles, .holds_images = metadata.cell->holds_images};
  return {.axes = metadata.axes, .cell = metadata.cell, .packed_pages = metadata.packed_pages};
}

}  // namespace bigfft::detail
