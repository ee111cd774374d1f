#pragma once

#include "formats/metadata.hpp"

namespace bigfft::detail::formats::tiff {

/// The tags that place pages with the axes `y` and `x` on a map. Nothing unless those run north and east.
std::optional<GeoTags> geo_tags_of(const Metadata& metadata, const Axis& y, const Axis& x);

}  // namespace bigfft::detail::formats::tiff
