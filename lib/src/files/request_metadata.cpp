#include "files/request_metadata.hpp"

#include <fmt/format.h>

#include <cmath>
#include <limits>
#include <utility>

namespace bigfft::detail {

void compare_steps(const formats::Metadata& field, const std::vector<int>& axes, const ChosenArray& second,
                   std::vector<std::string>& warnings) {
  const std::vector<formats::Axis> others = second.metadata(warnings).axes;
  for (std::size_t i = 0; i < axes.size(); ++i) {
    const formats::Axis& own = field.axes[axes[i]];
    const std::size_t at = others.size() == field.axes.size() ? axes[i] : i;
    const formats::Axis& given = others.at(at);
    const auto other = given.unit == own.unit ? given : given.in_unit(own.unit);
    if (second.shape()[at] == 1 || !own.step || !other || !other->step ||
        own.has_step(*other->step, own.unit))
      continue;
    throw InvalidArgument(
        fmt::format("{} has a step of {:.4g}{}{:.40} along axis {}, and the input one of {:.4g}; resample it "
                    "to the input's "
                    "voxel size or, if its own is wrong, save it as .npy, which has none",
                    second.label(), std::abs(*other->step), own.unit.empty() ? "" : " ", own.unit, axes[i],
                    std::abs(*own.step)));
  }
}

void rescale_steps(formats::Metadata& metadata, const Shape& from, const Shape& to, Boundary boundary) {
  for (std::size_t i = 0; i < metadata.axes.size(); ++i) {
    if (from[i] == to[i]) continue;
    formats::Axis& axis = metadata.axes[i];
    const bool was_listed = !std::exchange(axis.coordinates, {}).empty();
    axis.stride = static_cast<double>(from[i]) / static_cast<double>(to[i]);
    axis.offset = boundary == Boundary::reflect ? (axis.stride - 1) / 2 : 0;
    axis.origin += axis.offset * axis.step.value_or(0);
    if (axis.step) *axis.step *= axis.stride;
    if (was_listed) axis.coordinates = axis.values(to[i]);
    axis.coordinate_digits = std::numeric_limits<double>::digits;
  }
}

formats::Metadata meaning_of(const formats::Metadata& metadata) {
  formats::Metadata meaning{.is_picture = metadata.is_picture};
  for (const formats::Axis& axis : metadata.axes) meaning.axes.push_back({.role = role_of(axis)});
  return meaning;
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
    axis = {.name = axis.name, .unit = unit, .step = axis.step, .role = role_of(axis)};
  }
  if (metadata.cell) metadata.cell = {.angles = metadata.cell->angles};
  return {.axes = metadata.axes,
          .cell = metadata.cell,
          .packed_pages = metadata.packed_pages,
          .is_picture = metadata.is_picture};
}

}  // namespace bigfft::detail
