#pragma once

#include "formats/format.hpp"

// TIFF and BigTIFF, with the conventions of ImageJ, OME, GeoTIFF and tifffile, and folders of slices.
namespace bigfft::detail::formats::tiff {

/// Whether a file in a folder counts as one of its slices.
bool is_slice(const std::filesystem::path& path);
/// Whether the path chooses slices by wildcards, as scan/z*.tif does. A path that exists never does.
bool is_pattern(const std::filesystem::path& path);
/// The longest start of a pattern that is a folder, or else ".".
std::filesystem::path folder_of_pattern(std::filesystem::path pattern);

bool recognises(const std::filesystem::path& path, std::string_view start);
std::unique_ptr<ArrayFile> open(const std::filesystem::path& path);
std::unique_ptr<OutputArray> describe_output(OutputDescription output, std::vector<std::string>& warnings);

}  // namespace bigfft::detail::formats::tiff
