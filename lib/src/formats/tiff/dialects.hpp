#pragma once

#include "formats/tiff/series.hpp"

// What each program that writes TIFF adds to it. A list of series is empty if the file is not that program's.
namespace bigfft::detail::formats::tiff {

// gdal.cpp
std::optional<GeoTags> geo_tags_in(const TagTable& tags);
/// From a world file, such as scan.tfw.
GeoTags geo_tags_in_world_file(const std::string& path);
void apply_geo_tags(const GeoTags& geo, Axis& y, Axis& x);
/// The scale, offset and NoData of each band.
void apply_gdal_tags(const TagTable& tags, const Image& image, Calibration& calibration);
/// The same from an .aux.xml file, which overrides the tags.
void apply_gdal_notes(const std::string& path, Page& page);
void set_mask(Page& page, Page mask);
/// Does nothing to a page that marks its holes in another way.
void mask_by_alpha(Page& page);

// imagej.cpp
bool is_imagej(std::string_view description);
/// They only say how to show the values, so damaged ones are left out.
ImageJTags imagej_tags_in(const TagTable& tags);
Calibration imagej_calibration(const std::string& description, const Image& image);
std::vector<Series> imagej_series(const Contents& contents);

// ome.cpp
bool is_ome(std::string_view description);
std::vector<Series> ome_series(const Contents& contents);

// microscopes.cpp
std::vector<Series> stk_series(const Contents& contents);
std::vector<Series> lsm_series(const Contents& contents);
std::vector<Series> fluoview_series(const Contents& contents);
/// Refuses Micro-Manager's NDTiff, whose order of pages is in another file.
void refuse_ndtiff(const Contents& contents);

// scanimage.cpp
std::vector<Series> scanimage_series(const Contents& contents);

}  // namespace bigfft::detail::formats::tiff
