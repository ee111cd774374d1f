#include "formats/frequencies.hpp"

#include <algorithm>
#include <limits>

namespace bigfft::detail::formats {
namespace {

const std::string frequency_prefix = "freq_";

/// In cycles per cell, for a transform of `length` cells.
double mode_frequency(Kind kind, Index mode, Index length) {
  const auto m = static_cast<double>(mode);
  const auto n = static_cast<double>(length);
  switch (kind) {
    case Kind::dft:
      return m / n;
    case Kind::dct1:
      return m / (2 * (n - 1));
    case Kind::dst1:
      return (m + 1) / (2 * (n + 1));
    case Kind::dct2:
      return m / (2 * n);
    case Kind::dst2:
      return (m + 1) / (2 * n);
    default:
      return (m + 0.5) / (2 * n);
  }
}

std::string coordinates_name(std::size_t place) { return "bigfft_coordinates_" + std::to_string(place); }

std::optional<Attribute> exact_coordinates(const Axis& field, Index length) {
  const std::vector<double>& listed = field.coordinates;
  if (std::ssize(listed) != length || length > most_attribute_values ||
      listed == Axis{.step = field.step, .origin = field.origin}.values(length))
    return {};
  return Attribute{.numbers = {listed.begin(), listed.end()}, .is_list = true};
}

/// With what an inverse needs to give the field's coordinates back, as the Python package reads it.
Axis frequency_label(const Axis& field, int index, Index length) {
  Axis axis{.name = frequency_prefix + (field.name.empty() ? std::to_string(index) : field.name),
            .coordinate_digits = std::numeric_limits<double>::digits};
  axis.notes["bigfft_length"] = {.numbers = {static_cast<long double>(length)}, .is_integer = true};
  if (const auto exact = exact_coordinates(field, length)) axis.notes["bigfft_coordinates"] = *exact;
  if (!field.step) {
    axis.unit = "1/cell";
    return axis;
  }
  if (!field.unit.empty()) axis.unit = "1/" + field.unit.substr(0, field.unit.find(" since "));
  axis.notes["bigfft_origin"] = {.numbers = {field.origin}};
  axis.notes["bigfft_step"] = {.numbers = {*field.step}};
  for (const auto& [name, note] : field.all_notes()) axis.notes["bigfft_field_" + name] = note;
  return axis;
}

}  // namespace

std::vector<Axis> frequency_axes(std::vector<Axis> axes, const SpectrumAttributes& spectrum) {
  for (int i = 0; i < std::ssize(spectrum.axes); ++i) {
    Axis& axis = axes[spectrum.axes[i]];
    const Index length = spectrum.field_shape[spectrum.axes[i]];
    const Kind kind = spectrum.kinds.empty() ? Kind::dft : spectrum.kinds[i];
    const bool is_half = spectrum.half && i == spectrum.last_dft();
    const Index count = is_half ? length / 2 + 1 : length;
    const double step = axis.step.value_or(1);
    axis = frequency_label(axis, spectrum.axes[i], length);
    for (Index place = 0; place < count && count <= most_coordinates; ++place) {
      Index mode = place;
      if (kind == Kind::dft && !is_half)
        mode = spectrum.shifted ? place - length / 2 : (place + length / 2) % length - length / 2;
      axis.coordinates.push_back(mode_frequency(kind, mode, length) / step);
    }
  }
  return axes;
}

Attributes coordinate_attributes(const std::vector<Axis>& axes, const SpectrumAttributes& spectrum) {
  Attributes attributes;
  for (std::size_t i = 0; i < spectrum.axes.size(); ++i) {
    if (const auto exact = exact_coordinates(axes[spectrum.axes[i]], spectrum.field_shape[spectrum.axes[i]]))
      attributes[coordinates_name(i)] = *exact;
  }
  return attributes;
}

void restore_coordinates(const Attributes& attributes, const SpectrumAttributes& spectrum,
                         std::vector<Axis>& axes) {
  for (std::size_t i = 0; i < spectrum.axes.size(); ++i) {
    Axis& axis = axes[spectrum.axes[i]];
    const std::vector<long double> exact = numbers_in(attributes, coordinates_name(i));
    // An axis has lost its name if another program has moved it.
    if (axis.name.empty() || std::ssize(exact) != spectrum.field_shape[spectrum.axes[i]]) continue;
    axis.coordinates.assign(exact.begin(), exact.end());
    axis.coordinate_digits = std::numeric_limits<double>::digits;
  }
}

bool passes_over_frequencies(const StoredArray& array, std::size_t index, const std::string& name,
                             Axis& axis) {
  if (!is_spectrum(array)) return false;
  const bool is_named_so = name.starts_with(frequency_prefix);
  if (std::ranges::count(numbers_in(array.attributes, "bigfft_axes"), index) == 0) return false;
  if (is_named_so && !axis.name.empty() && name != frequency_prefix + axis.name) axis = {};
  return is_named_so || name.starts_with("dim_");
}

}  // namespace bigfft::detail::formats
