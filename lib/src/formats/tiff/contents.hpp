#pragma once

#include "formats/tiff/imagej_tags.hpp"
#include "formats/tiff/pages.hpp"

namespace bigfft::detail::formats::tiff {

/// A file's pages of full resolution, and the tags that describe them.
struct Contents {
  std::string path{};
  std::vector<std::string> side_cars{};  ///< The files beside it that were read.
  std::vector<Page> pages{};
  std::map<std::size_t, std::string> descriptions{};  ///< By page: the first one's, and any in JSON.
  // The first page's:
  std::string software{};
  std::array<double, 2> resolution{};  ///< Pixels for each unit, along y and x.
  int resolution_unit = RESUNIT_NONE;
  std::optional<GeoTags> geo{};
  ImageJTags imagej{};
  bool is_stk = false;
  bool is_lsm = false;
  bool is_fluoview = false;
};

Contents read_contents(const std::string& path);

}  // namespace bigfft::detail::formats::tiff
