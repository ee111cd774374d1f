#include "formats/tiff/series.hpp"

#include <fmt/format.h>

#include <bigfft/errors.hpp>

#include "formats/bytes.hpp"
#include "formats/json.hpp"
#include "formats/tiff/tags.hpp"
#include "support/text.hpp"

namespace bigfft::detail::formats::tiff {
namespace {

void set_step(Axis& axis, double step, double origin, const std::string& unit) {
  if (!std::isnormal(step) || !std::isfinite(origin)) return;
  axis.step = step;
  axis.origin = origin;
  axis.unit = unit;
}

/// The tags hold single precision.
double step_at(double resolution) {
  return resolution > 0 ? to_number<double>(fmt::format("{:.7g}", 1 / resolution)).value_or(0) : 0;
}

void apply_geo_tags(const GeoTags& geo, Axis& y, Axis& x) {
  const bool in_degrees = geo.key(1024) == 2;
  const bool in_metres = geo.key(3076) == 9001;
  const double centre = geo.pixel_centre();
  const char* x_unit = in_degrees ? "degrees_east" : in_metres ? "m" : "";
  const char* y_unit = in_degrees ? "degrees_north" : x_unit;
  if (const auto& scale = geo.pixel_scale; scale.size() >= 2) {
    const std::vector<double> tie = geo.tie_points.size() >= 6 ? geo.tie_points : std::vector<double>(6);
    set_step(x, scale[0], tie[3] + (centre - tie[0]) * scale[0], x_unit);
    set_step(y, -scale[1], tie[4] - (centre - tie[1]) * scale[1], y_unit);
  } else if (const auto& matrix = geo.transformation;
             matrix.size() == 16 && matrix[1] == 0 && matrix[4] == 0) {
    set_step(x, matrix[0], matrix[3] + centre * matrix[0], x_unit);
    set_step(y, matrix[5], matrix[7] + centre * matrix[5], y_unit);
  }
}

Series stack_of(const Contents& contents, std::vector<Page> pages) {
  Series series = page_series(contents, pages[0].image);
  series.prepend(std::ssize(pages), {});
  series.pages = std::move(pages);
  return series;
}

std::vector<Series> series_by_kind(const Contents& contents) {
  std::map<std::string, std::size_t> numbers;
  std::vector<std::vector<Page>> kinds;
  for (const Page& page : contents.pages) {
    const auto [kind, is_new] =
        numbers.emplace(page.image.text() + (page.image.separate ? " planes" : ""), kinds.size());
    if (is_new) kinds.emplace_back();
    kinds[kind->second].push_back(page);
  }
  std::vector<Series> found;
  found.reserve(kinds.size());
  for (std::vector<Page>& pages : kinds) found.push_back(stack_of(contents, std::move(pages)));
  return found;
}

/// ImageJ writes letters beyond ASCII as JSON does.
std::string unescaped(const std::string& text) {
  const Json parsed = Json::parse('"' + text + '"', nullptr, false);
  return parsed.is_string() ? text_of(parsed) : text;
}

/// ImageJ's description has lines such as "slices=10".
std::vector<Series> imagej_series(const std::string& path, const Contents& contents) {
  const std::string& description = contents.descriptions.at(0);
  if (!description.starts_with("ImageJ=") && !description.starts_with("SCIFIO=")) return {};
  const auto text = [&](const std::string& key, const std::string& absent = "") {
    const std::size_t at = description.find('\n' + key + '=');
    if (at == std::string::npos) return absent;
    const std::size_t start = at + key.size() + 2;
    return unescaped(std::string(trimmed(description.substr(start, description.find('\n', start) - start))));
  };
  const auto count = [&](const char* key) {
    return std::max<Index>(1, to_number<Index>(text(key)).value_or(1));
  };
  const std::string unit = text("unit", "pixel").starts_with("pixel") ? "" : text("unit");
  const auto calibrate = [&](Axis& axis, double step) {
    const double first = -to_number<double>(text(axis.name + "origin")).value_or(0);
    set_step(axis, step, first * step, text(axis.name + "unit", unit));
  };

  Series series = page_series(contents, contents.pages[0].image);
  const bool has_scale =
      !unit.empty() || !text("spacing").empty() || contents.resolution != std::array<double, 2>{1, 1};
  for (Axis& axis : series.axes) {
    if (axis.name != "s" && has_scale && !contents.geo)
      calibrate(axis, step_at(contents.resolution[axis.name == "x" ? 1 : 0]));
  }
  // ImageJ leaves out a spacing of 1.
  series.depth.name = "z";
  calibrate(series.depth,
            to_number<double>(text("spacing")).value_or(unit.empty() || count("slices") == 1 ? 0 : 1));
  Axis time{.name = "t"};
  set_step(time, to_number<double>(text("finterval")).value_or(0), 0, text("tunit", "sec"));

  const Index described = saturated_size({count("channels"), count("slices"), count("frames")}, 1);
  const Index images = described > 1 ? described : count("images");
  if (images < std::ssize(contents.pages)) return {};  // Another program has added pages.
  if (images == series.shape[0] && contents.pages[0].image.separate && contents.pages.size() == 1) return {};
  series.prepend(count("channels"), {.name = "c"});
  series.prepend(described > 1 ? count("slices") : images, series.depth);
  series.prepend(count("frames"), time);
  series.pages = take_pages(path, contents, 0, images);
  return {series};
}

/// tifffile starts each array with a page whose description is JSON with its shape.
std::vector<Series> shaped_series(const std::string& path, const Contents& contents) {
  std::vector<Series> found;
  for (std::size_t first = 0; first < contents.pages.size(); first += found.back().pages.size()) {
    const auto text = contents.descriptions.find(first);
    if (text == contents.descriptions.end() || !text->second.starts_with('{')) return {};
    const Json description = Json::parse(text->second, nullptr, false);
    const Image& image = contents.pages[first].image;
    const std::optional<Shape> shape = lengths_of(member(description, "shape"));
    const std::optional<PageAxes> where = shape ? find_page_axes(*shape, image) : std::nullopt;
    if (!where || saturated_size(*shape, 1) == 0) return {};

    Series& series = found.emplace_back(Series{*shape, std::vector<Axis>(shape->size())});
    const std::string names = lower_case(text_of(member(description, "axes")));
    for (std::size_t i = 0; i < names.size() && names.size() == shape->size(); ++i) {
      if (std::string_view("tzcyxs").find(names[i]) != std::string_view::npos) series.axes[i].name = names[i];
    }
    for (const Axis& axis : page_series(contents, image).axes) {
      const int place = axis.name == "y" ? where->y : axis.name == "x" ? where->x : where->sample;
      if (place >= 0) series.axes[place] = axis;
    }
    series.pages =
        take_pages(path, contents, first, saturated_size({shape->begin(), shape->begin() + where->outer}, 1));
  }
  return found;
}

}  // namespace

void Series::prepend(Index length, const Axis& axis) {
  if (length == 1) return;
  shape.insert(shape.begin(), length);
  axes.insert(axes.begin(), axis);
}

std::optional<PageAxes> find_page_axes(const Shape& shape, const Image& image) {
  PageAxes axes{static_cast<int>(shape.size())};
  const auto find = [&](Index length, int& axis) {
    if (length == 1) return true;
    while (axes.outer > 0 && shape[axes.outer - 1] == 1) --axes.outer;
    axis = --axes.outer;
    return axis >= 0 && shape[axis] == length;
  };
  const bool found = (image.separate || find(image.samples, axes.sample)) && find(image.width, axes.x) &&
                     find(image.height, axes.y) && (!image.separate || find(image.samples, axes.sample));
  return found ? std::optional(axes) : std::nullopt;
}

Series page_series(const Contents& contents, const Image& image) {
  Axis y{.name = "y"}, x{.name = "x"};
  // Programs that know no scale write one of these.
  const double across = contents.resolution[1];
  const bool is_default = across == 1 || across == 72 || across == 96;
  if (contents.geo) {
    apply_geo_tags(*contents.geo, y, x);
  } else if (contents.resolution_unit != RESUNIT_NONE && !is_default) {
    const char* unit = contents.resolution_unit == RESUNIT_CENTIMETER ? "centimeter" : "inch";
    set_step(y, step_at(contents.resolution[0]), 0, unit);
    set_step(x, step_at(across), 0, unit);
  }
  Series series{image.shape(), {y, x}};
  if (image.samples > 1)
    series.axes.insert(image.separate ? series.axes.begin() : series.axes.end(), {.name = "s"});
  return series;
}

std::vector<Page> take_pages(const std::string& path, const Contents& contents, std::size_t first,
                             Index count) {
  const Index present = std::ssize(contents.pages) - static_cast<Index>(first);
  if (count <= present) return {contents.pages.begin() + first, contents.pages.begin() + first + count};
  const Page& page = contents.pages[first];
  const bool may_follow = present == 1 && page.offset;
  const Index room =
      may_follow ? (static_cast<Index>(std::filesystem::file_size(path)) - *page.offset) / page.image.bytes()
                 : present;
  if (room < count)
    refuse_damaged(path, fmt::format("its values end early, after {} of {} images", room, count));
  if (count > most_pages)
    throw InvalidArgument(fmt::format("{} is past the limit of {} pages", path, most_pages));
  std::vector<Page> pages(count, page);
  for (Index i = 0; i < count; ++i) {
    *pages[i].offset += i * page.image.bytes();
    if (i > 0) pages[i].directory = 0;
  }
  return pages;
}

std::vector<Series> series_of(const std::string& path, const Contents& contents) {
  for (const auto described : {shaped_series, ome_series, imagej_series}) {
    if (std::vector<Series> found = described(path, contents); !found.empty()) return found;
  }
  return series_by_kind(contents);
}

std::optional<Series> all_pages(const Contents& contents) {
  const auto is_like_first = [&](const Page& page) { return page.image == contents.pages[0].image; };
  if (!std::ranges::all_of(contents.pages, is_like_first)) return {};
  return stack_of(contents, contents.pages);
}

}  // namespace bigfft::detail::formats::tiff
