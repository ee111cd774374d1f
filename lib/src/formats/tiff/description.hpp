#pragma once

#include "formats/output_array.hpp"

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
  Shape outer_shape;
  std::vector<Axis> outer_axes;
  Axis y;
  Axis x;
};

struct Description {
  std::string text{};  ///< In ASCII: ImageJ's lines, OME's XML, or tifffile's JSON.
  /// The size of a pixel along y and x in the text's unit, if it has one.
  std::optional<std::array<double, 2>> pixel{};
  std::optional<GeoTags> geo{};
};

Description description_of(const OutputDescription& output, const Paging& paging);

}  // namespace bigfft::detail::formats::tiff
