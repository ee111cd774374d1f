#include "formats/tiff/description.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "formats/tiff/georeference.hpp"
#include "formats/tiff/tags.hpp"
#include "formats/unit_axes.hpp"
#include "support/text.hpp"
#include "support/units.hpp"

namespace bigfft::detail::formats::tiff {
namespace {

using UnitName = std::pair<std::string_view, std::string_view>;
constexpr std::array<UnitName, 8> unit_symbols{{{"picometer", "pm"},
                                                {"angstrom", "\\u00C5"},
                                                {"nanometer", "nm"},
                                                {"micrometer", "um"},
                                                {"millimeter", "mm"},
                                                {"centimeter", "cm"},
                                                {"meter", "m"},
                                                {"kilometer", "km"}}};

/// A unit comes from a file, and must not be able to add a line or a tag.
std::string imagej_unit(const std::string& unit) {
  if (unit.starts_with("micron")) return "micron";
  const auto* known = std::ranges::find(unit_symbols, standard_unit(unit), &UnitName::first);
  if (known != unit_symbols.end()) return std::string(known->second);
  const auto is_plain = [](char letter) {
    return std::isalnum(static_cast<unsigned char>(letter)) != 0 ||
           std::string_view(" _-/.:").find(letter) != std::string_view::npos;
  };
  return unit.size() <= 80 && std::ranges::all_of(unit, is_plain) ? unit : "";
}

/// t, z or c, or else q, which is tifffile's letter for an axis of any other kind.
char letter_of(const Axis& axis) {
  switch (role_of(axis)) {
    case AxisRole::time:
      return 't';
    case AxisRole::channel:
    case AxisRole::sample:
      return 'c';
    case AxisRole::space:
      return 'z';
    default:
      return 'q';
  }
}

/// One of t, z and c for each of up to three outer axes. Those of other kinds get what is left, in OME's
/// order.
std::string letters_of(const std::vector<Axis>& axes) {
  std::string letters, unused = "tcz";
  for (const Axis& axis : axes) letters += std::erase(unused, letter_of(axis)) != 0 ? letter_of(axis) : 'q';
  for (const char spare : {'c', 't'}) {
    if (std::ssize(unused) > std::ranges::count(letters, 'q')) std::erase(unused, spare);
  }
  auto next = unused.begin();
  for (char& letter : letters) letter = letter == 'q' ? *next++ : letter;
  return letters;
}

/// With the axes' letters if any but y and x has one.
Description tifffile_description(const Shape& shape, const Paging& paging) {
  std::string letters;
  for (const Axis& axis : paging.outer_axes) {
    const bool is_new = letters.find(letter_of(axis)) == std::string::npos;
    letters += is_new ? letter_of(axis) : 'q';
  }
  if (paging.separate) letters += letter_of(paging.sample) == 'c' ? 's' : letter_of(paging.sample);
  const bool has_letters = letters.find_first_not_of("qs") != std::string::npos;
  letters += paging.samples == 1 || paging.separate ? "yx" : "yxs";
  std::ranges::transform(letters, letters.begin(), [](char letter) { return std::toupper(letter); });
  const std::string axes =
      has_letters && letters.size() == shape.size() ? fmt::format(R"(, "axes": "{}")", letters) : "";
  return {fmt::format(R"({{"shape": [{}]{}}})", fmt::join(shape, ", "), axes)};
}

/// Of the axis that is written as the channels. Empty unless each of them is described.
std::vector<Channel> channels_of(const Appearance& appearance, const Paging& paging,
                                 const std::string& letters) {
  const std::size_t axis = letters.find('c');
  const Index count = axis == std::string::npos ? 1 : paging.outer_shape[axis];
  return paging.samples == 1 && std::ssize(appearance.channels) == count ? appearance.channels
                                                                         : std::vector<Channel>();
}

/// The channels are the fastest of the pages' axes. Their names serve as labels if the pages have none.
ImageJTags imagej_tags_for(const Appearance& appearance, const Paging& paging, const std::string& letters) {
  ImageJTags tags;
  const std::vector<Channel> channels = channels_of(appearance, paging, letters);
  const auto any_has = [&](std::string Channel::*member) {
    return std::ranges::any_of(channels, [&](const Channel& channel) { return !(channel.*member).empty(); });
  };
  if (any_has(&Channel::table)) {
    for (const Channel& channel : channels)
      tags.tables.push_back(channel.table.empty() ? ramp_to(white) : channel.table);
  }
  if (!appearance.labels.empty() &&
      without_unit_axes(appearance.label_counts) == without_unit_axes(paging.outer_shape)) {
    tags.labels = appearance.labels;
  } else if (any_has(&Channel::name)) {
    for (Index page = 0; page < paging.pages; ++page)
      tags.labels.push_back(
          channels[page % std::ssize(channels)].name.substr(0, 64 * MiB / 8 / paging.pages));
  }
  return tags;
}

/// In ASCII, for an attribute's value.
std::string xml_text(const std::string& text) {
  std::string escaped;
  const std::u16string units = as_utf16(text);
  for (std::size_t i = 0; i < units.size(); ++i) {
    std::uint32_t code = units[i];
    if (code >> 10 == 0x36 && i + 1 < units.size())
      code = 0x10000 + ((code & 0x3ff) << 10) + (units[++i] & 0x3ff);
    if (code < ' ' || code == 0xfffe || code == 0xffff) code = ' ';
    const bool is_plain =
        code < 0x7f && std::string_view("<>&\"").find(static_cast<char>(code)) == std::string_view::npos;
    escaped += is_plain ? std::string(1, static_cast<char>(code)) : fmt::format("&#{};", code);
  }
  return escaped;
}

std::string ome_channels(const std::vector<Channel>& channels) {
  std::string text;
  for (std::size_t i = 0; i < channels.size(); ++i) {
    text += fmt::format(R"(<Channel ID="Channel:0:{}" SamplesPerPixel="1")", i);
    if (!channels[i].name.empty()) text += fmt::format(R"( Name="{}")", xml_text(channels[i].name));
    if (!channels[i].table.empty())
      text += fmt::format(R"( Color="{}")", static_cast<std::int32_t>(channels[i].colour() << 8 | 0xff));
    text += "/>";
  }
  return text;
}

std::string gdal_descriptions(const Metadata& metadata, const Paging& paging) {
  std::vector<std::string> texts = paging.sample.texts;
  if (texts.empty() && paging.geo && paging.samples * paging.pages == 1)
    texts = texts_in(metadata.notes, "long_name");
  std::string items;
  for (std::size_t i = 0; i < texts.size(); ++i) {
    // GDAL unescapes the text twice.
    if (!texts[i].empty())
      items += fmt::format(R"(<Item name="DESCRIPTION" sample="{}" role="description">{}</Item>)", i,
                           xml_text(xml_text(texts[i])));
  }
  return items.empty() ? "" : "<GDALMetadata>" + items + "</GDALMetadata>";
}

Description imagej_description(const Appearance& appearance, const Paging& paging,
                               const std::string& letters) {
  Description description{fmt::format("ImageJ=1.11a\nimages={}\n", paging.pages)};
  const auto add = [&](std::string_view key, const auto& value) {
    description.text += fmt::format("{}={}\n", key, value);
  };
  // A resolution is a fraction of two 32-bit numbers.
  const bool is_tiny = std::abs(paging.x.step.value_or(1)) < 1e-6;
  const std::string unit = is_tiny && paging.x.in_unit("nm") ? "nm" : paging.x.unit;
  const auto calibrate = [&](const std::string& letter, const Axis& given) {
    const Axis axis = given.in_unit(unit).value_or(given);
    if (axis.unit != unit && !imagej_unit(axis.unit).empty()) add(letter + "unit", imagej_unit(axis.unit));
    if (axis.origin != 0 && *axis.step > 0) add(letter + "origin", -axis.origin / *axis.step);
    return std::abs(*axis.step);
  };
  for (std::size_t i = 0; i < letters.size(); ++i) {
    const Axis& axis = paging.outer_axes[i];
    // Slices would be taken to lie one unit apart.
    if (letters == "z" && !axis.step && letter_of(axis) != 'z') continue;
    add(letters[i] == 't' ? "frames" : letters[i] == 'z' ? "slices" : "channels", paging.outer_shape[i]);
    if (axis.step && letters[i] == 'z') add("spacing", calibrate("z", axis));
    if (axis.step && letters[i] == 't') add("finterval", std::abs(*axis.step));
    if (axis.step && letters[i] == 't' && !imagej_unit(axis.unit).empty())
      add("tunit", imagej_unit(axis.unit));
  }
  if (letters.size() > 1) add("hyperstack", "true");
  constexpr std::array modes{"grayscale", "color", "composite"};
  if (letters.ends_with('c')) add("mode", modes.at(static_cast<std::size_t>(appearance.mode)));
  description.imagej = imagej_tags_for(appearance, paging, letters);
  if (!paging.x.step || !paging.y.step) return description;
  const std::array pixel{calibrate("y", paging.y), calibrate("x", paging.x)};
  if (std::ranges::min(pixel) * UINT32_MAX < 1 || std::ranges::max(pixel) > UINT32_MAX) return description;
  description.pixel = pixel;
  if (!imagej_unit(unit).empty()) add("unit", imagej_unit(unit));
  return description;
}

Description ome_description(const OutputDescription& output, const Paging& paging,
                            const std::string& letters) {
  const NumberFormat& number = output.number;
  std::string sizes = fmt::format(R"(SizeX="{}" SizeY="{}")", paging.width, paging.height);
  const auto add_step = [&](char letter, const Axis& given) {
    const std::optional<Axis> axis = given.unit.empty() ? given : given.in_unit("micrometer");
    if (axis && axis->step) sizes += fmt::format(R"( PhysicalSize{}="{}")", letter, std::abs(*axis->step));
  };
  add_step('X', paging.x);
  add_step('Y', paging.y);
  std::string channels = ome_channels(channels_of(output.metadata.appearance, paging, letters));
  if (paging.samples > 1) sizes += fmt::format(R"( Interleaved="{}")", !paging.separate);
  std::string order(letters.rbegin(), letters.rend());
  for (const char letter : {'z', 'c', 't'}) {
    const std::size_t i = letters.find(letter);
    const Index length = i == std::string::npos ? 1 : paging.outer_shape[i];
    sizes += fmt::format(R"( Size{:c}="{}")", std::toupper(letter),
                         letter == 'c' ? length * paging.samples : length);
    for (Index c = 0; letter == 'c' && paging.samples > 1 && c < length; ++c)
      channels += fmt::format(R"(<Channel ID="Channel:0:{}" SamplesPerPixel="{}"/>)", c, paging.samples);
    if (i == std::string::npos) order += letter;
    if (i == std::string::npos || !paging.outer_axes[i].step) continue;
    const Axis& axis = paging.outer_axes[i];
    if (letter == 'z') add_step('Z', axis);
    if (const auto seconds = converted(*axis.step, axis.unit, "second"); seconds && letter == 't')
      sizes += fmt::format(R"( TimeIncrement="{}")", std::abs(*seconds));
  }
  std::ranges::transform(order, order.begin(), [](char letter) { return std::toupper(letter); });
  const std::string type = is_integer(number.scalar)      ? number.name()
                           : number.scalar == Scalar::f32 ? "float"
                                                          : "double";
  return {fmt::format(
      R"(<?xml version="1.0" encoding="UTF-8"?><OME xmlns="http://www.openmicroscopy.org/Schemas/OME/2016-06">)"
      R"(<Image ID="Image:0"><Pixels ID="Pixels:0" DimensionOrder="XY{}" Type="{}" {}>{})"
      R"(<TiffData IFD="0" PlaneCount="{}"/></Pixels></Image></OME>)",
      order, type, sizes, channels, paging.pages)};
}

}  // namespace

Paging::Paging(const OutputDescription& output)
    : outer_shape(output.shape), outer_axes(output.metadata.axes) {
  const auto take = [&](Index& length, Axis& axis) {
    if (outer_shape.empty()) return;
    length = outer_shape.back();
    axis = outer_axes.back();
    outer_shape.pop_back();
    outer_axes.pop_back();
  };
  const auto next_role = [&] {
    return outer_axes.empty() || outer_shape.back() > UINT16_MAX ? AxisRole::space
                                                                 : role_of(outer_axes.back());
  };
  if (outer_shape.size() > 2 && (next_role() == AxisRole::sample || next_role() == AxisRole::channel))
    take(samples, sample);
  take(width, x);
  take(height, y);
  geo = geo_tags_of(output.metadata, y, x);
  // GDAL shows one page, so the layers of a map are its bands.
  const bool are_bands = geo && outer_shape.size() == 1 && outer_shape[0] <= UINT16_MAX;
  const bool are_samples =
      next_role() == AxisRole::sample || (next_role() == AxisRole::channel && outer_axes.back().name == "s");
  if (samples == 1 && (are_bands || are_samples)) {
    take(samples, sample);
    separate = samples > 1;
  }
  is_rgb = role_of(sample) == AxisRole::sample && sample.skipped == 0 && sample.stride == 1 &&
           (samples == 3 || samples == 4) && !output.number.complex;
  extra_samples.resize(samples - (is_rgb ? 3 : 1));
  const auto alpha = numbers_in(sample.notes, alpha_note);
  if (!extra_samples.empty() && alpha.size() == 2 && alpha[0] == sample.skipped + samples - 1)
    extra_samples.back() = static_cast<std::uint16_t>(alpha[1]);
  pages = product(outer_shape);
}

Description description_of(const OutputDescription& output, const Paging& paging) {
  const std::optional<GeoTags>& geo = paging.geo;
  const bool named_ome = lower_case(output.path.stem().extension()) == ".ome";
  const bool has_roles =
      std::ranges::any_of(paging.outer_axes, [](const Axis& axis) { return letter_of(axis) != 'q'; });
  const bool is_image = output.shape.size() >= 2 && paging.outer_axes.size() <= 3 && !output.number.complex &&
                        !(geo && paging.pages == 1);
  Description description = tifffile_description(output.shape, paging);
  const bool has_looks =
      !output.metadata.appearance.channels.empty() || !output.metadata.appearance.labels.empty();
  // Both conventions drop axes of length 1, so they serve only where there is more to say than the shape.
  if (is_image && (output.metadata.has_steps() || has_roles || has_looks || named_ome)) {
    const std::string letters = letters_of(paging.outer_axes);
    const bool in_imagej_order =
        letters == "tc" || std::string_view("tzc").find(letters) != std::string_view::npos;
    const bool is_colour =
        paging.is_rgb && paging.samples == 3 && !paging.separate && output.number.scalar == Scalar::u8;
    if (in_imagej_order && !named_ome && (paging.samples == 1 || is_colour)) {
      description = imagej_description(output.metadata.appearance, paging, letters);
    } else if (!(geo && paging.samples > 1) &&
               !(is_integer(output.number.scalar) && output.number.size == 8)) {
      description = ome_description(output, paging, letters);
    }
  }
  description.gdal = gdal_descriptions(output.metadata, paging);
  return description;
}

}  // namespace bigfft::detail::formats::tiff
