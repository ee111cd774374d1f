#include <fmt/format.h>

#include <bigfft/errors.hpp>

#include "formats/json.hpp"
#include "formats/tiff/dialects.hpp"
#include "formats/tiff/tags.hpp"
#include "support/text.hpp"

namespace bigfft::detail::formats::tiff {
namespace {

/// A description with lines such as "slices=10".
struct Settings {
  std::string_view lines;

  std::string text(const std::string& key, const std::string& absent = "") const {
    const std::size_t at = lines.find('\n' + key + '=');
    if (at == std::string::npos) return absent;
    const std::size_t start = at + key.size() + 2;
    const std::string value(trimmed(lines.substr(start, lines.find('\n', start) - start)));
    // Letters beyond ASCII are written as in JSON.
    const Json parsed = parse_json('"' + value + '"', key);
    return parsed.is_string() ? text_of(parsed) : value;
  }
  std::optional<double> number(const std::string& key) const { return to_number<double>(text(key)); }
  Index count(const char* key) const { return std::max<Index>(1, to_number<Index>(text(key)).value_or(1)); }
};

Series calibrated_page(const Settings& settings, const Contents& contents) {
  Series series = page_series(contents, contents.pages[0]);
  const bool names_unit = !settings.text("unit", "pixel").starts_with("pixel");
  // Bio-Formats leaves the unit to the tags.
  const bool tags_decide = contents.geo || (!names_unit && contents.resolution_unit != RESUNIT_NONE);
  const std::string unit =
      names_unit ? settings.text("unit") : std::ranges::find(series.axes, "x", &Axis::name)->unit;
  const auto calibrate = [&](Axis& axis, double step) {
    const double first = -settings.number(axis.name + "origin").value_or(0);
    set_step(axis, step, first * step, settings.text(axis.name + "unit", unit));
  };
  // ImageJ takes the dots per inch of a picture that it opens for a scale, and saves them as one.
  const double units_in_inch = unit == "inch" ? 1 : unit == "cm" ? 2.54 : 0;
  const bool is_printed = is_print_resolution(contents.resolution[1] * units_in_inch);
  const bool has_scale =
      names_unit || settings.number("spacing") || contents.resolution != std::array<double, 2>{1, 1};
  for (Axis& axis : series.axes) {
    if (axis.name == "s" || tags_decide) continue;
    axis = {.name = axis.name};
    if (has_scale && !is_printed) calibrate(axis, step_at(contents.resolution[axis.name == "x" ? 1 : 0]));
  }
  // ImageJ leaves out a spacing of 1.
  const bool has_slices = settings.count("slices") > 1;
  series.depth.name = "z";
  calibrate(series.depth,
            settings.number("spacing").value_or(names_unit && !is_printed && has_slices ? 1 : 0));
  if (!has_slices && !series.depth.step) series.depth = {};
  return series;
}

/// From the fastest axis to the slowest.
std::string page_order(const Settings& settings, const std::string& path) {
  std::string order = lower_case(settings.text("order", "default"));
  if (order.starts_with("xy")) order = order.substr(2, 3);
  if (order == "default") return "czt";
  if (order.size() == 3 && std::ranges::is_permutation(order, std::string_view("czt"))) return order;
  refuse_damaged(path, fmt::format("its ImageJ description has the unknown order '{:.20}'", order));
}

Appearance appearance_of(const Series& series, const Settings& settings, const ImageJTags& tags) {
  const std::string mode = settings.text("mode");
  Appearance appearance{.mode = mode == "composite" ? Appearance::Mode::composite
                                : mode == "color"   ? Appearance::Mode::colour
                                                    : Appearance::Mode::grey};
  const Image& image = series.pages[0].image;
  const Index axis = std::ranges::find(series.axes, "c", &Axis::name) - series.axes.begin();
  const Index channels = axis < std::ssize(series.axes) ? series.shape[axis] : 1;
  const bool has_labels = tags.labels.size() == series.pages.size();
  if (has_labels && image.samples == 1) {
    appearance.labels = tags.labels;
    appearance.label_counts = series.shape;
    std::fill(appearance.label_counts.end() - 2, appearance.label_counts.end(), 1);
  }
  if (image.samples > 1 || (!has_labels && tags.tables.empty() && appearance.mode == Appearance::Mode::grey))
    return appearance;
  appearance.channels.resize(channels);
  for (Index i = 0; i < channels; ++i) {
    // Without tables, these two modes show the channels in ImageJ's usual colours.
    if (appearance.mode != Appearance::Mode::grey && channels > 1)
      appearance.channels[i].table = usual_table(i);
    if (i < std::ssize(tags.tables)) appearance.channels[i].table = tags.tables[i];
  }
  // A channel whose pages all have the same label has that name.
  const Index run = channels > 1 ? dense_strides(series.shape, 1)[axis] / (image.height * image.width) : 1;
  for (Index page = 0; has_labels && page < std::ssize(tags.labels); ++page) {
    const Index channel = page / run % channels;
    std::string& name = appearance.channels[channel].name;
    const std::string label = tags.labels[page].substr(0, tags.labels[page].find('\n'));
    name = page == channel * run || name == label ? label : "";
  }
  return appearance;
}

}  // namespace

ImageJTags imagej_tags_in(const TagTable& tags) {
  const auto bytes_in = [&](std::uint16_t id, Index size) {
    const Tag* tag = tags.find(id);
    const bool is_sound = tag != nullptr && tag->bytes == size * tag->count && tag->bytes <= 16 * MiB &&
                          tags.file().holds(tag->offset, tag->bytes);
    return is_sound ? tags.file().bytes(tag->offset, tag->bytes) : "";
  };
  const std::endian order = tags.file().order();
  ImageJTags found = ImageJTags::from(bytes_in(imagej_lengths_tag, 4), bytes_in(imagej_blocks_tag, 1), order);
  const std::string map = bytes_in(colour_map_tag, 2);
  if (!found.tables.empty() || map.size() != 2 * colour_table_bytes) return found;
  std::string& table = found.tables.emplace_back();
  for (std::size_t at = 0; at < map.size(); at += 2)
    table += static_cast<char>(number_at<std::uint16_t>(map, at, order) >> 8);
  return found;
}

bool is_imagej(std::string_view description) {
  return description.starts_with("ImageJ=") || description.starts_with("SCIFIO=");
}

Calibration imagej_calibration(const std::string& description, const Image& image) {
  const Settings settings{description};
  // ImageJ calibrates only grey images of 8 or 16 bits.
  if (!is_imagej(description) || image.samples > 1 || !is_integer(image.number.scalar) ||
      image.number.size > 2)
    return {};
  constexpr double straight_line = 0, no_function = 20;
  const std::string curve = settings.text("cf");
  if (curve.empty() || settings.number("cf") == no_function) return {};
  const double offset = settings.number("c0").value_or(NAN), scale = settings.number("c1").value_or(NAN);
  const double top = offset + scale * (std::ldexp(1.0, image.number.stored_bits) - 1);
  const bool is_clipped = settings.text("zeroclip") == "true" && std::min(offset, top) < 0;
  if (settings.number("cf") != straight_line || !std::isfinite(top) || is_clipped) {
    return {.obstacle = fmt::format("an ImageJ calibration curve (cf={:.10}) that is not a straight line; in "
                                    "ImageJ, convert it with Image > Type > 32-bit",
                                    curve)};
  }
  const std::string unit = settings.text("vunit");
  // The line is for the numbers that ImageJ holds, which are unsigned.
  const double shift = image.number.scalar == Scalar::i16 ? 32768 : 0;
  return {.usual = {.scale = scale, .offset = offset + scale * shift},
          .unit = lower_case(unit) == "gray value" ? "" : unit};
}

std::vector<Series> imagej_series(const Contents& contents) {
  const Settings settings{contents.descriptions.at(0)};
  if (!is_imagej(settings.lines)) return {};
  const Index samples = contents.pages[0].image.samples, pages = std::ssize(contents.pages);
  Index channels = settings.count("channels"), slices = settings.count("slices");
  const Index frames = settings.count("frames");
  if (channels == 1 && slices == 1 && frames == 1) slices = settings.count("images");
  // Bio-Formats counts the samples of a pixel as channels, and GDAL keeps a stack's description for its
  // bands.
  const auto images = [&] { return saturated_size({channels, slices, frames}, 1); };
  if (channels % samples == 0 && images() / samples == pages) channels /= samples;
  if (contents.pages[0].image.separate && pages == 1 && images() == samples) return {};
  if (images() < pages) return {};  // Another program has added pages.

  Series series = calibrated_page(settings, contents);
  Axis time{.name = "t"};
  set_step(time, settings.number("finterval").value_or(0), 0, settings.text("tunit", "sec"));
  for (const char letter : page_order(settings, contents.path)) {
    if (letter == 'c') series.prepend(channels, {.name = "c"});
    if (letter == 'z') series.prepend(slices, series.depth);
    if (letter == 't') series.prepend(frames, time);
  }
  series.pages = take_pages(contents, 0, images());
  series.appearance = appearance_of(series, settings, contents.imagej);
  return {series};
}

}  // namespace bigfft::detail::formats::tiff
