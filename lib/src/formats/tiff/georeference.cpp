#include "formats/tiff/georeference.hpp"

#include "formats/bytes.hpp"
#include "support/text.hpp"

namespace bigfft::detail::formats::tiff {
namespace {

/// For a grid that has been cut or resampled. The first sample keeps its centre when the step changes.
GeoTags moved(GeoTags geo, const Axis& y, const Axis& x) {
  const double centre = geo.pixel_centre();
  const bool is_grid = geo.pixel_scale.size() >= 2 && geo.tie_points.size() == 6;
  for (const std::size_t i : {0, 1}) {
    const Axis& axis = i == 0 ? x : y;
    // A place p in the new raster lies at start + stride p in the old one.
    const double start = static_cast<double>(axis.skipped) + axis.offset + centre * (1 - axis.stride);
    std::vector<double>& ties = geo.tie_points;
    if (is_grid)
      ties[3 + i] += (i == 0 ? 1 : -1) * geo.pixel_scale[i] * (start + (axis.stride - 1) * ties[i]);
    for (std::size_t at = i; !is_grid && at < ties.size(); at += 6)
      ties[at] = (ties[at] - start) / axis.stride;
    if (i < geo.pixel_scale.size()) geo.pixel_scale[i] *= axis.stride;
    for (std::size_t row = 0; row < 12 && geo.transformation.size() == 16; row += 4) {
      geo.transformation[row + 3] += start * geo.transformation[row + i];
      geo.transformation[row + i] *= axis.stride;
    }
  }
  return geo;
}

/// Whether one of these words is the axis's name, unit, standard name or CF role.
bool is_called(const Axis& axis, std::string_view words) {
  const std::array names{axis.name, axis.unit, text_in(axis.notes, "standard_name"),
                         text_in(axis.notes, "axis")};
  return std::ranges::any_of(names, [&](const std::string& name) {
    return std::ranges::count(split(words, ' '), lower_case(name)) != 0;
  });
}

/// The code of a whole coordinate system ends its text: EPSG:4326, or ID["EPSG",4326]].
std::optional<std::uint16_t> epsg_code(std::string text) {
  std::erase_if(text, [](char letter) { return letter == '"' || letter == ' '; });
  if (text.starts_with("EPSG:")) return to_number<std::uint16_t>(text.substr(5));
  const std::size_t at = text.rfind("[EPSG,");
  if (at == std::string::npos || !text.ends_with("]]")) return {};
  return to_number<std::uint16_t>(text.substr(at + 6, text.size() - at - 8));
}

}  // namespace

std::optional<GeoTags> geo_tags_of(const Metadata& metadata, const Axis& y, const Axis& x) {
  if (!is_called(x, "x lon longitude easting degrees_east degree_east projection_x_coordinate") ||
      !is_called(y, "y lat latitude northing degrees_north degree_north projection_y_coordinate")) {
    return {};
  }
  if (metadata.geo) return moved(*metadata.geo, y, x);
  const bool in_degrees = x.unit.starts_with("degree") && y.unit.starts_with("degree");
  const bool is_rotated = is_called(x, "rlon grid_longitude") ||
                          text_in(metadata.grid_mapping, "grid_mapping_name").starts_with("rotated");
  if (!y.step || !x.step || is_rotated || (metadata.grid_mapping.empty() && !in_degrees)) return {};

  const std::string wkt = metadata.projection();
  const auto code = epsg_code(wkt);
  const bool geographic = in_degrees || wkt.starts_with("GEOG");
  const Axis down = y.in_unit("m").value_or(y), across = x.in_unit("m").value_or(x);
  const double left = across.origin - *across.step / 2, top = down.origin - *down.step / 2;
  // The version and the number of keys; the kind of model; and that pixels are areas.
  GeoTags geo{
      .keys = {1, 1, 0, 2, 1024, 0, 1, static_cast<std::uint16_t>(geographic ? 2 : 1), 1025, 0, 1, 1}};
  if (code)
    geo.keys.insert(geo.keys.end(), {static_cast<std::uint16_t>(geographic ? 2048 : 3072), 0, 1, *code});
  geo.keys[3] = static_cast<std::uint16_t>(geo.keys.size() / 4 - 1);
  if (*across.step > 0 && *down.step < 0) {
    geo.pixel_scale = {*across.step, -*down.step, 0};
    geo.tie_points = {0, 0, 0, left, top, 0};
  } else {
    geo.transformation = {*across.step, 0, 0, left, 0, *down.step, 0, top, 0, 0, 0, 0, 0, 0, 0, 1};
  }
  return geo;
}

}  // namespace bigfft::detail::formats::tiff
