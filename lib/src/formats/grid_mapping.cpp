#include "formats/grid_mapping.hpp"

#include <algorithm>
#include <sstream>

#include "formats/bytes.hpp"
#include "support/text.hpp"

namespace bigfft::detail::formats {
namespace {

/// The text is a name, or names that are each followed by the coordinates that they apply to:
/// "utm: x y wgs84: lat lon".
std::string mapping_for_axes(const std::string& text, const std::vector<Axis>& axes) {
  if (text.find(':') == std::string::npos) return std::string(trimmed(text));
  std::istringstream words(text);
  for (std::string mapping; std::getline(words, mapping, ':');) {
    std::istringstream coordinates(text.substr(std::min<std::size_t>(words.tellg(), text.size())));
    std::string first;
    coordinates >> first;
    if (!first.empty() && std::ranges::count(axes, first, &Axis::name) != 0)
      return std::string(trimmed(split(trimmed(mapping), ' ').back()));
  }
  return "";
}

/// Null unless an axis has one of these names, and coordinates.
Axis* map_axis(Metadata& metadata, std::string_view names) {
  const auto found = std::ranges::find_if(metadata.axes, [&](const Axis& axis) {
    return (axis.step || !axis.coordinates.empty()) &&
           std::ranges::count(split(names, ' '), lower_case(axis.name)) != 0;
  });
  return found == metadata.axes.end() ? nullptr : &*found;
}

void label_map_axis(Axis& axis, const char* letter, const char* standard_name) {
  axis.notes.insert({{"axis", {.texts = {letter}}}, {"standard_name", {.texts = {standard_name}}}});
}

}  // namespace

void read_grid_mapping(const Attributes& attributes, const VariableLookup& lookup, Metadata& metadata) {
  const std::string name = mapping_for_axes(text_in(attributes, "grid_mapping"), metadata.axes);
  const std::optional<Attributes> mapping = name.empty() ? std::nullopt : lookup(name);
  if (!mapping) return;
  metadata.grid_mapping = projection_in(*mapping);
  for (const char* key : {"srid", "epsg_code"}) {
    const std::string code = text_in(*mapping, key);
    if (code.starts_with("EPSG:") && metadata.projection().empty())
      metadata.grid_mapping["spatial_ref"] = {.texts = {code}};
  }
}

Metadata labelled_for_gdal(Metadata metadata) {
  Axis* x = map_axis(metadata, "x lon longitude rlon easting");
  Axis* y = map_axis(metadata, "y lat latitude rlat northing");
  if (x != nullptr && y != nullptr) {
    const std::string kind = text_in(metadata.grid_mapping, "grid_mapping_name");
    if (kind.starts_with("rotated")) {
      label_map_axis(*x, "X", "grid_longitude");
      label_map_axis(*y, "Y", "grid_latitude");
    } else if (x->unit.ends_with("_east") || lower_case(x->name).starts_with("lon") ||
               kind == "latitude_longitude" || metadata.projection().starts_with("GEOG")) {
      label_map_axis(*x, "X", "longitude");
      label_map_axis(*y, "Y", "latitude");
    } else if (!x->unit.starts_with("degree") && (metadata.geo || !metadata.grid_mapping.empty())) {
      label_map_axis(*x, "X", "projection_x_coordinate");
      label_map_axis(*y, "Y", "projection_y_coordinate");
    }
  }
  // GDAL takes the usual two attributes only as well-known text, and reads a code from a third.
  if (const std::string code = metadata.projection(); code.starts_with("EPSG:")) {
    metadata.grid_mapping.erase("crs_wkt");
    metadata.grid_mapping.erase("spatial_ref");
    metadata.grid_mapping["srid"] = {.texts = {code}};
  }
  return metadata;
}

}  // namespace bigfft::detail::formats
