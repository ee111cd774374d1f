#include "files/open/opening_line.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

namespace bigfft::detail {
namespace {

std::string name_or(const formats::Axis& axis, const std::string& otherwise) {
  return axis.name.empty() ? otherwise : fmt::format("{:.40}", axis.name);
}

/// Lengths in cells, or frequencies per cell, along those of `axes` that have a step. Empty if none has.
std::string in_file_units(const std::vector<double>& values, bool per_cell, const formats::Metadata& metadata,
                          const std::vector<int>& axes) {
  std::vector<std::string> amounts, named;
  for (std::size_t i = 0; i < axes.size(); ++i) {
    const formats::Axis& axis = metadata.axes[axes[i]];
    if (!axis.step) continue;
    const double value = values[values.size() == 1 ? 0 : i], step = std::abs(*axis.step);
    const std::string unit = axis.unit.substr(0, axis.unit.find(" since "));
    amounts.push_back(fmt::format("{:.6g} {}{:.40}", per_cell ? value / step : value * step,
                                  per_cell ? "per " : "",
                                  !unit.empty() ? unit
                                  : per_cell    ? "unit"
                                                : "units"));
    named.push_back(name_or(axis, fmt::format("axis {}:", axes[i])) + ' ' + amounts.back());
  }
  if (amounts.empty()) return "";
  const bool all_alike = std::ranges::count(amounts, amounts[0]) == std::ssize(axes);
  return fmt::format(" ({})", fmt::join(all_alike ? std::vector{amounts[0]} : named, ", "));
}

}  // namespace

std::string axes_text(const formats::Metadata& metadata, const std::vector<int>& axes) {
  std::vector<std::string> names(axes.size());
  std::ranges::transform(axes, names.begin(), [&](int axis) { return name_or(metadata.axes.at(axis), "?"); });
  const std::string numbers = fmt::format("{}", fmt::join(axes, ","));
  return std::ranges::count(names, "?") == std::ssize(names)
             ? numbers
             : fmt::format("{} ({})", numbers, fmt::join(names, ","));
}

std::string axes_and_batches_text(const formats::Metadata& metadata, const Shape& shape,
                                  const std::vector<int>& axes) {
  std::vector<int> batches;
  for (int axis = 0; axis < std::ssize(shape); ++axis) {
    if (shape[axis] > 1 && std::ranges::count(axes, axis) == 0) batches.push_back(axis);
  }
  return (axes.size() == 1 ? "axis " : "axes ") + axes_text(metadata, axes) +
         (batches.empty() ? "" : ", batches along " + axes_text(metadata, batches));
}

std::string spacing_text(const Spacing& spacing) {
  if (spacing.steps.empty()) return "spacing 1 (the file gives none)";
  return fmt::format("spacing {:.8g}{}{:.40}", fmt::join(spacing.steps, ","), spacing.unit.empty() ? "" : " ",
                     spacing.unit);
}

std::string cells_text(const std::string& parameter, const std::vector<double>& values, bool per_cell,
                       const formats::Metadata& metadata, const std::vector<int>& axes) {
  return fmt::format("{} {:.6g} {}{}", parameter, fmt::join(values, ","), per_cell ? "per cell" : "cells",
                     in_file_units(values, per_cell, metadata, axes));
}

}  // namespace bigfft::detail
