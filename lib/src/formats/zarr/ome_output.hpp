#pragma once

#include "formats/json.hpp"
#include "formats/zarr/pyramid.hpp"

// An output as an OME image, whose axes are time, channels, and two or three of space, in that order.
namespace bigfft::detail::formats::zarr {

/// The output's axes in OME's order. Nothing if it is not to be an image, or cannot be one. Throws
/// InvalidArgument if it cannot, but its name ends in .ome.zarr.
std::optional<std::vector<int>> image_order(const OutputDescription& output);

/// With the axes in that order, and with OME's names for those that have one of its roles.
OutputDescription as_image(OutputDescription output, const std::vector<int>& order);

/// An entry of `multiscales`, without its version, for the array `path` that has these dimensions.
Json describe_image(const Metadata& metadata, const std::vector<std::string>& dimensions,
                    const std::string& path, const std::vector<Level>& levels);

/// `omero`, or null if nothing is known of the channels. Their ranges come from the chunks in `folder`.
Json describe_channels(const OutputArray& array, const std::filesystem::path& folder);

}  // namespace bigfft::detail::formats::zarr
