#include "formats/tiff/series.hpp"

#include <fmt/format.h>

#include <bigfft/errors.hpp>

#include "formats/bytes.hpp"
#include "formats/json.hpp"
#include "formats/tiff/dialects.hpp"
#include "formats/tiff/record.hpp"
#include "formats/tiff/tags.hpp"
#include "support/text.hpp"

namespace bigfft::detail::formats::tiff {
namespace {

Series stack_of(const Contents& contents, std::vector<Page> pages) {
  // These slide scanners write a page for each stain.
  const bool are_channels =
      contents.software.starts_with("PerkinElmer-QPI") || contents.software.starts_with("IndicaLabs");
  Series series = page_series(contents, pages[0]);
  series.prepend(std::ssize(pages), {.name = are_channels ? "c" : ""});
  series.pages = std::move(pages);
  return series;
}

std::vector<Series> series_by_kind(const Contents& contents) {
  refuse_ndtiff(contents);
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

/// One of tifffile's letters, in lower case.
Axis axis_called(char letter) {
  const auto is_one_of = [&](std::string_view letters) {
    return letters.find(letter) != std::string_view::npos;
  };
  if (is_one_of("tzcyxs")) return {.name = {letter}};
  // Wavelengths; and angles, phases, regions and the tiles of a mosaic.
  return {.role = letter == 'e'       ? AxisRole::channel
                  : is_one_of("aprm") ? AxisRole::image
                                      : AxisRole::unknown};
}

/// tifffile starts each array with a page whose description is JSON with its shape.
std::vector<Series> shaped_series(const Contents& contents) {
  std::vector<Series> found;
  for (std::size_t first = 0; first < contents.pages.size(); first += found.back().pages.size()) {
    const auto text = contents.descriptions.find(first);
    if (text == contents.descriptions.end() || !text->second.starts_with('{')) return {};
    const Json description = parse_json(text->second, contents.path);
    const Image& image = contents.pages[first].image;
    const std::optional<Shape> shape = lengths_of(member(description, "shape"));
    const std::optional<PageAxes> where = shape ? find_page_axes(*shape, image) : std::nullopt;
    if (!where || saturated_size(*shape, 1) == 0) return {};

    Series& series = found.emplace_back(Series{*shape, std::vector<Axis>(shape->size())});
    const std::string names = lower_case(text_of(member(description, "axes")));
    if (names.size() == shape->size()) std::ranges::transform(names, series.axes.begin(), axis_called);
    for (const Axis& axis : page_series(contents, contents.pages[first]).axes) {
      const int place = axis.name == "y" ? where->y : axis.name == "x" ? where->x : where->sample;
      // The description may say that what is stored as rows, columns or colours is something else.
      if (place >= 0 && (series.axes[place].name.empty() || series.axes[place].name == axis.name))
        series.axes[place] = axis;
    }
    series.pages =
        take_pages(contents, first, saturated_size({shape->begin(), shape->begin() + where->outer}, 1));
  }
  return found;
}

/// The map's tags and the kinds of sample are the file's to say, whatever the record does.
void apply_record(const Contents& contents, Series& series) {
  std::optional<Metadata> record = recorded_in(contents.software, series.shape, contents.descriptions.at(0));
  if (!record) return;
  series.is_picture = record->is_picture;
  const PageAxes where = find_page_axes(series.shape, series.pages[0].image).value();
  for (int i = 0; i < std::ssize(series.axes); ++i) {
    record->axes[i].notes.merge(series.axes[i].notes);
    if (!contents.geo || (i != where.y && i != where.x)) series.axes[i] = record->axes[i];
  }
}

Series of_file(const Contents& contents, Series series) {
  series.files = contents.side_cars;
  series.files.insert(series.files.begin(), contents.path);
  series.geo = contents.geo;
  return series;
}

Box range_along(const Box& box, int axis) {
  return axis < 0 ? box_of({1}) : Box{{box.begin[axis]}, {box.end[axis]}};
}

}  // namespace

void set_step(Axis& axis, double step, double origin, const std::string& unit) {
  if (!std::isnormal(step) || !std::isfinite(origin)) return;
  axis.step = step;
  axis.origin = origin;
  axis.unit = unit;
}

double step_at(double resolution) {
  // The tags hold single precision.
  return resolution > 0 ? to_number<double>(fmt::format("{:.7g}", 1 / resolution)).value_or(0) : 0;
}

bool is_print_resolution(double dots) {
  constexpr std::array settings{72,  96,  120, 144, 150, 180, 200,  240,
                                300, 350, 360, 400, 600, 720, 1200, 2400};
  return std::ranges::any_of(settings, [&](int setting) { return std::abs(dots / setting - 1) < 0.002; });
}

Box PageAxes::area_of(const Box& box) const {
  const Box rows = range_along(box, y), columns = range_along(box, x);
  return {{rows.begin[0], columns.begin[0]}, {rows.end[0], columns.end[0]}};
}

Box PageAxes::samples_of(const Box& box) const { return range_along(box, sample); }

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

Series page_series(const Contents& contents, const Page& page) {
  Axis y{.name = "y"}, x{.name = "x"};
  // Pixels per inch are a printer's, unless they are finer than any printer. Programs with no scale write 1.
  const double across = contents.resolution[1];
  const bool in_inches = contents.resolution_unit == RESUNIT_INCH && across > 9600;
  const bool in_centimetres = contents.resolution_unit == RESUNIT_CENTIMETER && across != 1 && across != 72 &&
                              !is_print_resolution(across * 2.54);
  if (contents.geo) {
    apply_geo_tags(*contents.geo, y, x);
  } else if (in_inches || in_centimetres) {
    set_step(y, step_at(contents.resolution[0]), 0, in_inches ? "inch" : "cm");
    set_step(x, step_at(across), 0, in_inches ? "inch" : "cm");
  }
  const Image& image = page.image;
  Series series{image.shape(), {y, x}};
  Axis samples{.name = "s", .role = page.is_rgb ? AxisRole::sample : AxisRole::channel};
  if (page.alpha != EXTRASAMPLE_UNSPECIFIED)
    samples.notes[alpha_note] = {.numbers = {1.0L * image.samples - 1, 1.0L * page.alpha},
                                 .is_integer = true};
  if (image.samples > 1)
    series.axes.insert(image.separate ? series.axes.begin() : series.axes.end(), samples);
  return series;
}

std::vector<Page> take_pages(const Contents& contents, std::size_t first, Index count) {
  const std::string& path = contents.path;
  const Index present = std::ssize(contents.pages) - static_cast<Index>(first);
  if (count <= present) return {contents.pages.begin() + first, contents.pages.begin() + first + count};
  const Page& page = contents.pages[first];
  const bool may_follow = present == 1 && page.offset;
  const Index end =
      page.directory > page.offset ? page.directory : static_cast<Index>(std::filesystem::file_size(path));
  const Index room = may_follow ? (end - *page.offset) / page.image.bytes() : present;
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

std::vector<Series> series_of(const Contents& contents) {
  std::vector<Series> found;
  for (const auto described : {ome_series, lsm_series, stk_series, shaped_series, imagej_series,
                               fluoview_series, scanimage_series, series_by_kind}) {
    if (found.empty()) found = described(contents);
  }
  if (found.size() == 1) apply_record(contents, found[0]);
  for (Series& series : found) series = of_file(contents, std::move(series));
  return found;
}

std::optional<Series> all_pages(const Contents& contents) {
  const auto is_like_first = [&](const Page& page) { return page.image == contents.pages[0].image; };
  if (!std::ranges::all_of(contents.pages, is_like_first)) return {};
  return of_file(contents, stack_of(contents, contents.pages));
}

}  // namespace bigfft::detail::formats::tiff
