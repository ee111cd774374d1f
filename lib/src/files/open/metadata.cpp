#include "files/open/metadata.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <utility>

#include "support/text.hpp"

namespace bigfft::detail {

formats::Axis axis_of(const LabelledAxis& given) {
  if (!given.coordinates.empty() && std::ssize(given.coordinates) != given.length) {
    throw InvalidArgument(fmt::format("the axis '{:.40}' has the length {}, but {} coordinates", given.name,
                                      given.length, given.coordinates.size()));
  }
  formats::Axis axis{
      .name = given.name, .coordinates = given.coordinates, .coordinate_digits = given.coordinate_digits};
  for (const auto& [name, text] : given.attributes) axis.notes[name] = {.texts = {text}};
  axis.unit = text_in(axis.notes, "units");
  axis.fit_step();
  axis.take_texts(given.texts, given.length);
  return axis;
}

std::vector<double> relative_steps(const formats::Metadata& field, const std::vector<int>& axes,
                                   const std::vector<formats::Axis>& other) {
  std::vector<double> steps(field.axes.size(), 1);
  for (std::size_t i = 0; i < axes.size(); ++i) {
    const formats::Axis& own = field.axes[axes[i]];
    const formats::Axis& given = other.at(other.size() == steps.size() ? axes[i] : i);
    const auto alike = given.unit == own.unit ? given : given.in_unit(own.unit);
    if (!own.step || !alike || !alike->step || own.has_step(*alike->step, own.unit)) continue;
    if (const double step = std::abs(*own.step / *alike->step); std::isnormal(step)) steps[axes[i]] = step;
  }
  return steps;
}

void require_same_order(const formats::Metadata& field, const std::vector<int>& axes,
                        const std::vector<formats::Axis>& other, const std::string& label) {
  std::vector<std::string> own, given;
  for (std::size_t i = 0; i < axes.size(); ++i) {
    own.push_back(lower_case(field.axes[axes[i]].name));
    given.push_back(lower_case(other.at(other.size() == field.axes.size() ? axes[i] : i).name));
  }
  if (own == given || std::ranges::count(own, "") != 0 || !std::ranges::is_permutation(own, given)) return;
  throw InvalidArgument(fmt::format("{} has the axes {}, and the input {}; transpose it to the input's order",
                                    label, fmt::join(given, ","), fmt::join(own, ",")));
}

void require_same_steps(const formats::Metadata& field, const std::vector<int>& axes,
                        const std::vector<formats::Axis>& other, const Shape& other_shape,
                        const std::string& label) {
  const std::vector<double> steps = relative_steps(field, axes, other);
  for (std::size_t i = 0; i < axes.size(); ++i) {
    if (steps[axes[i]] == 1 || other_shape[other.size() == steps.size() ? axes[i] : i] == 1) continue;
    const formats::Axis& own = field.axes[axes[i]];
    const double step = std::abs(own.step.value_or(0));
    throw InvalidArgument(
        fmt::format("{} has a step of {:.4g}{}{:.40} along axis {}, and the input one of {:.4g}; resample it "
                    "to the input's voxel size or, if its own is wrong, save its bare values with numpy.save",
                    label, step / steps[axes[i]], own.unit.empty() ? "" : " ", own.unit, axes[i], step));
  }
}

std::vector<formats::Axis> axes_beside(const MainInput& input, const ChosenArray& other) {
  constexpr const char* way_out = "the bare values of the kernel or second array, from numpy.save";
  formats::Metadata metadata{.axes = std::vector<formats::Axis>(other.shape().size())};
  try {
    metadata = other.metadata();
  } catch (const InvalidArgument& error) {
    if (input.metadata().has_steps()) {
      throw InvalidArgument(fmt::format("cannot read the metadata of {}: {}; to do without it, give {}",
                                        other.label(), error.what(), way_out));
    }
  }
  if (metadata.has_steps()) input.metadata_or(way_out);
  return metadata.axes;
}

void require_same_grid(const formats::Metadata& field, const std::vector<int>& axes,
                       const std::vector<formats::Axis>& other, const Shape& other_shape,
                       const std::string& label) {
  std::vector<int> all(other.size());
  std::iota(all.begin(), all.end(), 0);
  require_same_order(field, all, other, label);
  require_same_steps(field, axes, other, other_shape, label);
  for (const int i : axes) {
    const double step = field.axes[i].step.value_or(0);
    // A bare voxel size has no direction.
    const formats::Axis& rising = step > 0 ? field.axes[i] : other[i];
    if (step * other[i].step.value_or(0) >= 0 || rising.coordinates.empty()) continue;
    throw InvalidArgument(
        fmt::format("{} runs the other way than the input along axis {}; flip one of them", label, i));
  }
}

void require_same_grid(const MainInput& input, const ChosenArray& second) {
  require_same_grid(input.metadata(), input.choice().axes, axes_beside(input, second), second.shape(),
                    second.label());
}

void rescale_steps(formats::Metadata& metadata, const Shape& from, const Shape& to, bool keeps_extent) {
  for (std::size_t i = 0; i < metadata.axes.size(); ++i) {
    if (from[i] == to[i]) continue;
    formats::Axis& axis = metadata.axes[i];
    const bool was_listed = !std::exchange(axis.coordinates, {}).empty();
    axis.texts.clear();
    axis.stride = static_cast<double>(from[i]) / static_cast<double>(to[i]);
    axis.offset = keeps_extent ? (axis.stride - 1) / 2 : 0;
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

formats::Metadata metadata_after(Description::Output output, formats::Metadata metadata,
                                 const std::vector<int>& axes) {
  if (output != Description::Output::same_quantity) metadata.notes.clear();
  if (output != Description::Output::shifts) return metadata;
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
