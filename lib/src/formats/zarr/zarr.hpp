#pragma once

#include "formats/format.hpp"

// Zarr 2 and 3, with the conventions of OME and xarray.
namespace bigfft::detail::formats::zarr {

/// Whether a folder is an array or a group.
bool is_node(const std::filesystem::path& folder);

bool recognises(const std::filesystem::path& path, std::string_view start);
std::unique_ptr<ArrayFile> open(const std::filesystem::path& path);
std::unique_ptr<OutputArray> describe_output(OutputDescription output, std::vector<std::string>& warnings);

}  // namespace bigfft::detail::formats::zarr
