#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <sstream>

#include <bigfft/errors.hpp>

#include "formats/tiff/dialects.hpp"
#include "formats/tiff/tags.hpp"
#include "formats/tiff/xml.hpp"
#include "support/text.hpp"

namespace bigfft::detail::formats::tiff {
namespace {

constexpr Index longest_notes = 64 * MiB;
constexpr const char* joint_no_data =
    "NODATA_VALUES, which marks holes by all bands together; give it a mask, as gdal_translate -mask mask,1 "
    "does";

/// Some locales write a decimal comma.
long double gdal_number(std::string text, const char* name, const std::string& path) {
  std::ranges::replace(text, ',', '.');
  if (const auto number = to_number<long double>(text)) return *number;
  refuse_damaged(path, fmt::format("its {} is not a number", name));
}

double gdal_factor(const std::string& text, const char* name, const std::string& path) {
  const long double number = gdal_number(text, name, path);
  if (std::abs(number) <= std::numeric_limits<double>::max()) return static_cast<double>(number);
  refuse_damaged(path, fmt::format("its {} is not finite", name));
}

void set_no_data(Band& band, const std::string& text, const std::string& path) {
  if (trimmed(text).empty()) return;
  // Windows writes NaN as 1.#QNAN.
  const long double mark = text.find('#') != std::string::npos ? NAN : gdal_number(text, "GDAL_NODATA", path);
  band.blank_is_nan = !std::isfinite(mark);
  band.no_data = band.blank_is_nan ? std::nullopt : std::optional(mark);
}

/// GDAL escapes the text of its tag's items twice.
std::string unescaped_again(const std::string& text) {
  pugi::xml_document document;
  const bool is_xml =
      text.find('<') == std::string::npos && document.load_string(("<a>" + text + "</a>").c_str());
  return is_xml ? document.child_value("a") : text;
}

/// A file that names its projection by an EPSG code need not state the unit. These are the UTM zones of the
/// usual datums, and the commonest world, polar and national grids.
bool is_metric_projection(int code) {
  constexpr std::array<std::pair<int, int>, 8> ranges{{{32601, 32661},
                                                       {32701, 32761},
                                                       {26901, 26923},
                                                       {25828, 25838},
                                                       {28348, 28358},
                                                       {7846, 7859},
                                                       {31965, 31985},
                                                       {6931, 6933}}};
  constexpr std::array others{2056, 2154, 2193, 3031, 3035, 3413, 3577, 3857, 5070, 27700, 28992};
  return std::ranges::count(others, code) != 0 ||
         std::ranges::any_of(ranges, [&](auto range) { return range.first <= code && code <= range.second; });
}

}  // namespace

std::optional<GeoTags> geo_tags_in(const TagTable& tags) {
  GeoTags geo{tags.doubles(pixel_scale_tag), tags.doubles(tie_points_tag),  tags.doubles(transformation_tag),
              tags.shorts(geo_keys_tag),     tags.doubles(geo_numbers_tag), tags.text(geo_texts_tag)};
  if (geo.pixel_scale.empty() && geo.tie_points.empty() && geo.transformation.empty()) return {};
  return geo;
}

GeoTags geo_tags_in_world_file(const std::string& path) {
  std::istringstream words(read_bytes(path, 0, 4096));
  std::array<double, 6> numbers{};
  for (double& number : numbers) {
    std::string word;
    words >> word;
    number = gdal_factor(word, "place on the map", path);
  }
  // The last two are the first pixel's centre, and the tags give its corner.
  const auto [x_by_column, y_by_column, x_by_row, y_by_row, x, y] = numbers;
  const double left = x - (x_by_column + x_by_row) / 2, top = y - (y_by_column + y_by_row) / 2;
  if (y_by_column == 0 && x_by_row == 0 && x_by_column > 0 && y_by_row < 0)
    return {.pixel_scale = {x_by_column, -y_by_row, 0}, .tie_points = {0, 0, 0, left, top, 0}};
  return {.transformation = {x_by_column, x_by_row, 0, left, y_by_column, y_by_row, 0, top, 0, 0, 0, 0, 0, 0,
                             0, 1}};
}

void apply_geo_tags(const GeoTags& geo, Axis& y, Axis& x) {
  const bool in_degrees = geo.key(1024) == 2;
  const bool in_metres = geo.key(3076) == 9001 || (geo.key(3076) == 0 && is_metric_projection(geo.key(3072)));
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

void apply_gdal_tags(const TagTable& tags, const Image& image, Calibration& calibration) {
  const std::string& path = tags.file().path();
  set_no_data(calibration.usual, tags.text(no_data_tag), path);
  const std::string text = tags.text(gdal_metadata_tag);
  if (trimmed(text).empty()) return;
  const pugi::xml_document document = parse_xml(text, path, 1);
  for (const pugi::xml_node item : document.child("GDALMetadata").children("Item")) {
    if (item.attribute("name").value() == std::string_view("NODATA_VALUES"))
      calibration.obstacle = joint_no_data;
    const Index sample = item.attribute("sample").as_llong(-1);
    if (sample < 0 || sample >= image.samples) continue;
    const std::string role = lower_case(item.attribute("role").value());
    if (role == "scale") calibration.own_band(sample).scale = gdal_factor(item.child_value(), "scale", path);
    if (role == "offset")
      calibration.own_band(sample).offset = gdal_factor(item.child_value(), "offset", path);
    if (role == "description") calibration.descriptions[sample] = unescaped_again(item.child_value());
    if (role == "unittype" && image.samples == 1) calibration.unit = item.child_value();
  }
}

void apply_gdal_notes(const std::string& path, Page& page) {
  const std::string text = read_bytes(path, 0, longest_notes + 1);
  if (std::ssize(text) > longest_notes) throw InvalidArgument(path + " is past the limit of 64 MiB");
  if (trimmed(text).empty()) return;
  const pugi::xml_document document = parse_xml(text, path, 1);
  const pugi::xml_node dataset = document.child("PAMDataset");
  Calibration calibration = *page.calibration;
  if (!dataset.child("GeoTransform").empty()) {
    calibration.obstacle = fmt::format(
        "its place on the map in {}; copy it with gdal_translate, which puts that into the TIFF", path);
  }
  for (const pugi::xml_node items : dataset.children("Metadata")) {
    if (!items.find_child_by_attribute("key", "NODATA_VALUES").empty()) calibration.obstacle = joint_no_data;
  }
  for (const pugi::xml_node notes : dataset.children("PAMRasterBand")) {
    const Index number = notes.attribute("band").as_llong();
    if (number < 1 || number > page.image.samples) continue;
    Band& band = calibration.own_band(number - 1);
    set_no_data(band, notes.child_value("NoDataValue"), path);
    if (!notes.child("Description").empty())
      calibration.descriptions[number - 1] = notes.child_value("Description");
    if (!notes.child("Scale").empty()) band.scale = gdal_factor(notes.child_value("Scale"), "scale", path);
    if (!notes.child("Offset").empty())
      band.offset = gdal_factor(notes.child_value("Offset"), "offset", path);
  }
  page.calibration = std::make_shared<Calibration>(std::move(calibration));
}

void set_mask(Page& page, Page mask) {
  const Image& image = mask.image;
  if (image.height != page.image.height || image.width != page.image.width ||
      (image.samples != 1 && image.samples != page.image.samples) || !is_unsigned(image.number.scalar)) {
    refuse_damaged(*mask.file, fmt::format("its mask of {} does not fit an image of {}", image.text(),
                                           page.image.text()));
  }
  mask.alpha = EXTRASAMPLE_UNSPECIFIED;
  page.mask = std::make_shared<Page>(std::move(mask));
}

void mask_by_alpha(Page& page) {
  const Image& image = page.image;
  if (page.alpha != EXTRASAMPLE_UNSPECIFIED && !page.mask && !page.calibration->band(0).no_data &&
      (image.samples == 2 || image.samples == 4) && is_unsigned(image.number.scalar) &&
      image.number.size <= 2)
    page.mask = std::make_shared<Page>(page);
}

}  // namespace bigfft::detail::formats::tiff
