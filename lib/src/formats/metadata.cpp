#include "formats/metadata.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "formats/bytes.hpp"
#include "support/text.hpp"

namespace bigfft::detail::formats {
namespace {

struct LengthUnit {
  int power;                   ///< Of ten, in metres.
  std::string_view spellings;  ///< In lower case, with OME's name first.
};
constexpr std::array<LengthUnit, 8> length_units{
    {{-12, "picometer pm"},
     {-10, "angstrom \u00c5 \u212b \u00e5 \\u00c5"},
     {-9, "nanometer nanometre nm"},
     {-6, "micrometer micrometre micron um \u00b5m \u03bcm \xb5m \\u00b5m"},
     {-3, "millimeter millimetre mm"},
     {-2, "centimeter centimetre cm"},
     {0, "meter metre m"},
     {3, "kilometer kilometre km"}}};

const LengthUnit* find_length_unit(const std::string& unit) {
  std::string word = lower_case(unit);
  if (word.size() > 4 && word.ends_with('s')) word.pop_back();
  for (const LengthUnit& known : length_units) {
    if (std::ranges::count(split(known.spellings, ' '), word) != 0) return &known;
  }
  return nullptr;
}

constexpr std::size_t longest_name = 200;

bool is_plain_name(const std::string& name) {
  const auto is_letter = [](unsigned char letter) { return std::isalnum(letter) != 0 || letter >= 0x80; };
  const auto is_plain = [&](char letter) {
    return is_letter(letter) || std::string_view("_-+.@ ").find(letter) != std::string_view::npos;
  };
  return !name.empty() && name.size() <= longest_name && is_letter(name[0]) && name.back() != ' ' &&
         std::ranges::all_of(name, is_plain);
}

constexpr const char* names_attribute = "bigfft_axis_names";
constexpr const char* units_attribute = "bigfft_axis_units";
constexpr const char* steps_attribute = "bigfft_axis_steps";
constexpr const char* origins_attribute = "bigfft_axis_origins";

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

Attributes Axis::all_notes() const {
  Attributes all = notes;
  if (!unit.empty()) all["units"] = {.texts = {unit}};
  return all;
}

std::optional<Axis> Axis::in_unit(const std::string& other) const {
  const LengthUnit* from = find_length_unit(unit);
  const LengthUnit* to = find_length_unit(other);
  if (from == nullptr || to == nullptr) return {};
  const double factor = std::pow(10.0, std::abs(from->power - to->power));
  const auto scaled = [&](double length) {
    return from->power > to->power ? length * factor : length / factor;
  };
  Axis axis{.name = name, .unit = other, .origin = scaled(origin), .skipped = skipped};
  if (step) axis.step = scaled(*step);
  return axis;
}

bool Metadata::has_steps() const {
  return std::ranges::any_of(axes, [](const Axis& axis) { return axis.step.has_value(); });
}

bool Metadata::has_coordinates() const {
  return std::ranges::any_of(axes, [](const Axis& axis) { return !axis.coordinates.empty(); });
}

std::string length_unit(const std::string& unit) {
  const LengthUnit* known = find_length_unit(unit);
  return known == nullptr ? "" : std::string(split(known->spellings, ' ')[0]);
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
    std::string name = is_plain_name(axis.name) ? axis.name : fmt::format("dim_{}", names.size());
    while (!used.insert(name).second) name += '_';
    names.push_back(name);
  }
  return names;
}

Attributes axis_attributes(const Metadata& metadata) {
  Attribute names{.is_list = true};
  Attribute units = names, steps = names, origins = names;
  for (const Axis& axis : metadata.axes) {
    names.texts.push_back(axis.name.size() <= longest_name ? axis.name : "");
    units.texts.push_back(axis.unit.size() <= longest_name ? axis.unit : "");
    steps.numbers.push_back(axis.step.value_or(0));
    origins.numbers.push_back(axis.step ? axis.origin : 0);
  }
  Attributes attributes;
  if (!std::ranges::all_of(names.texts, &std::string::empty)) attributes[names_attribute] = names;
  if (metadata.has_steps())
    attributes.insert({{units_attribute, units}, {steps_attribute, steps}, {origins_attribute, origins}});
  return attributes;
}

Metadata metadata_in(const Attributes& attributes, std::size_t rank) {
  Metadata metadata{.axes = std::vector<Axis>(rank), .notes = notes_in(attributes)};
  const auto names = texts_in(attributes, names_attribute);
  const auto units = texts_in(attributes, units_attribute);
  const auto steps = numbers_in(attributes, steps_attribute);
  const auto origins = numbers_in(attributes, origins_attribute);
  for (std::size_t i = 0; i < rank; ++i) {
    Axis& axis = metadata.axes[i];
    if (names.size() == rank) axis.name = names[i];
    if (units.size() == rank) axis.unit = units[i];
    if (steps.size() == rank && std::isnormal(static_cast<double>(steps[i]))) axis.step = steps[i];
    if (origins.size() == rank && std::isfinite(static_cast<double>(origins[i]))) axis.origin = origins[i];
  }
  return metadata;
}

}  // namespace bigfft::detail::formats
