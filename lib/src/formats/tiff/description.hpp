#pragma once

#include "formats/output_array.hpp"
#include "formats/tiff/imagej_tags.hpp"

// What the first page of an output says about the array.
namespace bigfft::detail::formats::tiff {

/// How an array is laid out as pages.
struct Paging {
  explicit Paging(const OutputDescription& output);

  Index pages = 1;
  Index height = 1;
  Index width = 1;
  Index samples = 1;
  bool separate = false;  ///< Each sample has a plane of its own.
  bool is_rgb = false;
  std::vector<std::uint16_t> extra_samples;  ///< The kind of each beyond grey or RGB.
  Shape outer_shape;
  std::vector<Axis> outer_axes;
  Axis sample;
  Axis y;
  Axis x;
  std::optional<GeoTags> geo;
};

struct Description {
  std::string text{};  ///< In ASCII: ImageJ's lines, OME's XML, or tifffile's JSON.
  /// The size of a pixel along y and x in the text's unit, if it has one.
  std::optional<std::array<double, 2>> pixel{};
  ImageJTags imagej{};
  std::string gdal{};  ///< The XML in which GDAL finds the descriptions of its bands, or nothing.
};

Description description_of(const OutputDescription& output, const Paging& paging);

}  // namespace bigfft::detail::formats::tiff
