#include <algorithm>
#include <array>
#include <cctype>

#include "formats/bytes.hpp"
#include "formats/metadata.hpp"
#include "support/text.hpp"
#include "support/units.hpp"

namespace bigfft::detail::formats {
namespace {

struct RoleNames {
  AxisRole role;
  std::string_view whole;  ///< These count only as the whole name.
  std::string_view words;  ///< These also count as a word of it, as in `valid_time`, and in the plural.
};

constexpr std::array<RoleNames, 5> names_of_roles{
    {{AxisRole::time, "t nt step day hour month season year dayofyear xtime ntime",
      "time date datetime timepoint timestep timestamp leadtime reftime frame"},
     {AxisRole::channel, "c ch chan comp lambda pol stokes variable nchannels nbands",
      "channel band wavelength component polarization polarisation"},
     {AxisRole::sample, "s sample samples", "rgb rgba color colour"},
     {AxisRole::image, "number ens run case model scenario series",
      "member ensemble realization realisation batch image scene snapshot particle drifter trajectory "
      "station"},
     {AxisRole::space, "", "x y z lat lon latitude longitude depth height altitude level lev plev slice"}}};

bool is_among(std::string_view words, std::string_view word) {
  return !word.empty() && std::ranges::count(split(words, ' '), word) != 0;
}

/// "ValidTime_2" is "valid time".
std::string words_of(const std::string& name) {
  std::string words;
  unsigned char before = 0;
  for (const unsigned char letter : name) {
    if (std::isupper(letter) != 0 && std::islower(before) != 0) words += ' ';
    words += std::isalpha(letter) != 0 ? static_cast<char>(std::tolower(letter)) : ' ';
    before = letter;
  }
  return std::string(trimmed(words));
}

/// The last word that says anything decides, so `image_x` is space.
AxisRole role_by_name(const std::string& name) {
  const std::string text = words_of(name);
  AxisRole role = AxisRole::unknown;
  for (const std::string_view word : split(text, ' ')) {
    const std::string_view singular = word.ends_with('s') ? word.substr(0, word.size() - 1) : word;
    for (const RoleNames& names : names_of_roles) {
      if (is_among(names.whole, text) || is_among(names.words, singular)) role = names.role;
    }
  }
  return role;
}

AxisRole role_by_unit(const std::string& unit) {
  const std::string word = lower_case(unit);
  if (word.find(" since ") != std::string::npos || converted(1, unit, "second") ||
      is_among("d day days week weeks month months yr year years", word))
    return AxisRole::time;
  return converted(1, unit, "meter") || word.starts_with("degree") ? AxisRole::space : AxisRole::unknown;
}

/// By the CF conventions.
AxisRole role_by_notes(const Attributes& notes) {
  const std::string axis = lower_case(text_in(notes, "axis"));
  if (axis == "t" || notes.contains("calendar")) return AxisRole::time;
  if (is_among("x y z", axis) || notes.contains("positive")) return AxisRole::space;
  return role_by_name(text_in(notes, "standard_name"));
}

}  // namespace

AxisRole role_of(const Axis& axis) {
  if (axis.role != AxisRole::unknown) return axis.role;
  const AxisRole by_unit = role_by_unit(axis.unit);
  // A wavelength is measured in nanometres and is no space, but one letter says less than a unit.
  if (by_unit == AxisRole::time || (by_unit == AxisRole::space && axis.name.size() <= 1)) return by_unit;
  for (const AxisRole role : {role_by_notes(axis.notes), role_by_name(axis.name)}) {
    if (role != AxisRole::unknown) return role;
  }
  return by_unit;
}

std::optional<int> channel_axis(const Metadata& metadata) {
  for (const AxisRole role : {AxisRole::channel, AxisRole::sample}) {
    const auto found = std::ranges::find(metadata.axes, role, role_of);
    if (found != metadata.axes.end()) return static_cast<int>(found - metadata.axes.begin());
  }
  return {};
}

}  // namespace bigfft::detail::formats
