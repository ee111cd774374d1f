#include "formats/metadata.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "formats/bytes.hpp"
#include "formats/json.hpp"
#include "support/units.hpp"

namespace bigfft::detail::formats {
namespace {

constexpr std::size_t longest_name = 200;

bool is_plain_name(const std::string& name) {
  const auto is_letter = [](unsigned char letter) { return std::isalnum(letter) != 0 || letter >= 0x80; };
  const auto is_plain = [&](char letter) {
    return is_letter(letter) || std::string_view("_-+.@ ").find(letter) != std::string_view::npos;
  };
  return !name.empty() && name.size() <= longest_name && is_letter(name[0]) && name.back() != ' ' &&
         std::ranges::all_of(name, is_plain);
}

constexpr const char* lengths_attribute = "bigfft_axis_lengths";
constexpr const char* names_attribute = "bigfft_axis_names";
constexpr const char* units_attribute = "bigfft_axis_units";
constexpr const char* steps_attribute = "bigfft_axis_steps";
constexpr const char* origins_attribute = "bigfft_axis_origins";
constexpr const char* calendars_attribute = "bigfft_axis_calendars";
constexpr const char* angles_attribute = "bigfft_cell_angles";
constexpr const char* projection_attribute = "bigfft_projection";
constexpr const char* roles_attribute = "bigfft_axis_roles";
constexpr const char* edges_attribute = "bigfft_edges";
constexpr const char* nameless_prefix = "dim_";

/// In the order of `AxisRole`.
constexpr std::array<std::string_view, 6> role_names{"", "space", "time", "channel", "sample", "image"};

Attribute list_of(const Shape& shape) {
  return {.numbers = {shape.begin(), shape.end()}, .is_list = true, .is_integer = true};
}

std::string if_short(const std::string& text) { return text.size() <= longest_name ? text : ""; }

Attribute names_of(const Metadata& metadata) {
  Attribute names{.is_list = true};
  for (const Axis& axis : metadata.axes) names.texts.push_back(if_short(axis.name));
  return names;
}

}  // namespace

void Axis::fit_step() {
  if (coordinates.empty()) return;
  origin = coordinates.front();
  if (coordinates.size() == 1) return;
  const double mean = (coordinates.back() - origin) / static_cast<double>(coordinates.size() - 1);
  // Coordinates are rounded to their type, and often to a few decimals before that.
  const double largest = std::max(std::abs(origin), std::abs(coordinates.back()));
  const double rounding = coordinate_digits > 0 ? std::ldexp(largest, 2 - coordinate_digits) : 0;
  const double tolerance = std::min(std::abs(mean) / 4, rounding + std::abs(mean) / 1000);
  bool even = std::isfinite(mean) && mean != 0;
  for (std::size_t i = 0; even && i < coordinates.size(); ++i)
    even = std::abs(coordinates[i] - origin - static_cast<double>(i) * mean) <= tolerance;
  step = even ? std::optional(mean) : std::nullopt;
}

std::vector<double> Axis::values(Index length) const {
  if (!coordinates.empty() || !step || length > most_coordinates) return coordinates;
  std::vector<double> even(length);
  for (Index i = 0; i < length; ++i) even[i] = origin + static_cast<double>(i) * *step;
  return even;
}

bool Axis::is_whole() const {
  return !coordinates.empty() && coordinate_digits == 0 &&
         std::ranges::all_of(coordinates, [](double value) { return std::abs(value) < 0x1p63; });
}

void Axis::take_texts(std::vector<std::string> given, Index length) {
  Index bytes = 0;
  for (std::string& text : given) {
    text = text.substr(0, text.find('\0'));
    bytes += std::ssize(text);
  }
  if (std::ssize(given) != length || length > most_axis_texts || bytes > most_axis_text_bytes) return;
  Json::parse(Json(given).dump(-1, ' ', false, Json::error_handler_t::replace)).get_to(texts);
}

Attributes Axis::all_notes() const {
  Attributes all = notes;
  if (!unit.empty()) all["units"] = {.texts = {unit}};
  return all;
}

std::optional<Axis> Axis::in_unit(const std::string& other) const {
  const std::optional<double> start = converted(origin, unit, other);
  if (!start) return {};
  return Axis{.name = name,
              .unit = other,
              .step = step ? converted(*step, unit, other) : step,
              .origin = *start,
              .role = role};
}

bool Axis::has_step(double size, const std::string& its_unit) const {
  const std::optional<double> own = in_unit(its_unit).value_or(*this).step;
  return own && std::abs(std::abs(*own / size) - 1) < 1e-3;
}

void Axis::take_name(const std::string& given) {
  if (!name.empty() && (given == name || given.starts_with(nameless_prefix))) return;
  if (!name.empty()) *this = {};
  name = given;
}

int GeoTags::key(std::uint16_t id) const {
  for (std::size_t i = 4; i + 3 < keys.size(); i += 4) {
    if (keys[i] == id && keys[i + 1] == 0) return keys[i + 3];
  }
  return 0;
}

bool Metadata::has_steps() const {
  return std::ranges::any_of(axes, [](const Axis& axis) { return axis.step.has_value(); });
}

bool Metadata::has_coordinates() const {
  return std::ranges::any_of(axes, [](const Axis& axis) { return !axis.coordinates.empty(); });
}

bool Metadata::has_texts() const {
  return std::ranges::any_of(axes, [](const Axis& axis) { return !axis.texts.empty(); });
}

std::string Metadata::projection() const {
  return text_in(grid_mapping, grid_mapping.contains("crs_wkt") ? "crs_wkt" : "spatial_ref");
}

Attributes notes_in(const Attributes& attributes) {
  Attributes notes;
  for (const char* name : {"units", "long_name", "standard_name", "calendar", "axis", "positive"}) {
    if (const std::string text = text_in(attributes, name); !text.empty()) notes[name] = {.texts = {text}};
  }
  return notes;
}

Attributes projection_in(Attributes attributes) {
  std::erase_if(attributes, [](const auto& named) {
    const std::string& name = named.first;
    const Attribute& attribute = named.second;
    const bool is_structure =
        std::ranges::count(split("GeoTransform CLASS NAME coordinates", ' '), name) != 0 ||
        name.ends_with("_LIST");
    const bool is_small =
        attribute.texts.size() <= 1 && std::ranges::all_of(attribute.numbers, [&](long double number) {
          return !attribute.is_integer || std::abs(number) < 0x1p63L;
        });
    return is_structure || !is_plain_name(name) || !is_small || attribute.is_complex;
  });
  return attributes;
}

std::vector<std::string> dimension_names(const Metadata& metadata, const std::string& taken) {
  std::vector<std::string> names;
  std::set<std::string> used{taken, "crs", "zarr.json"};
  for (const Axis& axis : metadata.axes) {
    std::string name =
        is_plain_name(axis.name) ? axis.name : fmt::format("{}{}", nameless_prefix, names.size());
    while (!used.insert(name).second) name += '_';
    names.push_back(name);
  }
  return names;
}

Attributes meaning_attributes(const Metadata& metadata, const Shape& shape) {
  Attributes attributes{{edges_attribute, {.texts = {metadata.is_picture ? "reflect" : "wrap"}}}};
  const auto follows_name = [](const Axis& axis) { return role_of(axis) == role_of({.name = axis.name}); };
  if (std::ranges::all_of(metadata.axes, follows_name)) return attributes;
  Attribute roles{.is_list = true};
  for (const Axis& axis : metadata.axes)
    roles.texts.emplace_back(role_names.at(static_cast<std::size_t>(role_of(axis))));
  // The names and lengths show whether another program has since moved the axes.
  attributes.insert(
      {{roles_attribute, roles}, {names_attribute, names_of(metadata)}, {lengths_attribute, list_of(shape)}});
  return attributes;
}

std::optional<bool> recorded_as_picture(const Attributes& attributes) {
  const std::string edges = text_in(attributes, edges_attribute);
  return edges.empty() ? std::nullopt : std::optional(edges == "reflect");
}

Attributes axis_attributes(const Metadata& metadata, const Shape& shape) {
  Attribute units{.is_list = true};
  Attribute steps = units, origins = units, calendars = units;
  for (const Axis& axis : metadata.axes) {
    units.texts.push_back(if_short(axis.unit));
    calendars.texts.push_back(if_short(text_in(axis.notes, "calendar")));
    steps.numbers.push_back(axis.step.value_or(0));
    origins.numbers.push_back(axis.step ? axis.origin : 0);
  }
  Attributes attributes{{names_attribute, names_of(metadata)},
                        {calendars_attribute, calendars},
                        {projection_attribute, {.texts = {metadata.projection()}}}};
  std::erase_if(attributes, [](const auto& named) {
    return std::ranges::all_of(named.second.texts, &std::string::empty);
  });
  if (metadata.has_steps())
    attributes.insert({{units_attribute, units}, {steps_attribute, steps}, {origins_attribute, origins}});
  if (metadata.cell)
    attributes[angles_attribute] = {.numbers = {metadata.cell->angles.begin(), metadata.cell->angles.end()}};
  if (!attributes.empty()) attributes[lengths_attribute] = list_of(shape);
  attributes.merge(meaning_attributes(metadata, shape));
  return attributes;
}

Metadata metadata_in(const Attributes& attributes, const Shape& shape) {
  const std::size_t rank = shape.size();
  Metadata metadata{.axes = std::vector<Axis>(rank),
                    .notes = notes_in(attributes),
                    .is_picture = recorded_as_picture(attributes).value_or(false)};
  // Other programs copy attributes to arrays that they have cut or thinned.
  if (!std::ranges::equal(numbers_in(attributes, lengths_attribute), shape)) return metadata;
  const auto names = texts_in(attributes, names_attribute);
  const auto units = texts_in(attributes, units_attribute);
  const auto calendars = texts_in(attributes, calendars_attribute);
  const auto roles = texts_in(attributes, roles_attribute);
  const auto steps = numbers_in(attributes, steps_attribute);
  const auto origins = numbers_in(attributes, origins_attribute);
  for (std::size_t i = 0; i < rank; ++i) {
    Axis& axis = metadata.axes[i];
    if (names.size() == rank) axis.name = names[i];
    if (units.size() == rank) axis.unit = units[i];
    for (std::size_t role = 0; roles.size() == rank && role < role_names.size(); ++role) {
      if (roles[i] == role_names.at(role)) axis.role = static_cast<AxisRole>(role);
    }
    if (calendars.size() == rank && !calendars[i].empty()) axis.notes["calendar"] = {.texts = {calendars[i]}};
    if (steps.size() == rank && std::isnormal(static_cast<double>(steps[i]))) axis.step = steps[i];
    if (origins.size() == rank && std::isfinite(static_cast<double>(origins[i]))) axis.origin = origins[i];
  }
  if (const auto angles = numbers_in(attributes, angles_attribute); angles.size() == 3)
    std::ranges::copy(angles, metadata.cell.emplace().angles.begin());
  if (const std::string projection = text_in(attributes, projection_attribute); !projection.empty())
    metadata.grid_mapping["spatial_ref"] = {.texts = {projection}};
  return metadata;
}

}  // namespace bigfft::detail::formats
