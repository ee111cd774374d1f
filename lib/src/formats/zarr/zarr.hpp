#pragma once

#include "formats/format.hpp"

// Zarr 2 and 3, with the conventions of OME and xarray.
namespace bigfft::detail::formats::zarr {

/// Whether a folder is an array or a group.
bool is_node(const std::filesystem::path& folder);

bool recognises(const std::filesystem::path& path, std::string_view start);
std::unique_ptr<ArrayFile> open(const std::filesystem::path& path);
std::unique_ptr<OutputArray> describe_output(OutputDescription output, std::vector<std::string>& warnings);

/// Of an output's array within its store. Empty if the store is the bare array.
std::filesystem::path place_of(const OutputArray& array);
/// Throws InvalidArgument if `store` lies in a group whose consolidated metadata it would make stale.
void check_outer_groups(const std::filesystem::path& store);
/// Throws InvalidArgument unless the arrays can go into the group `store` and leave its others as they are.
void check_joining(const OutputArrays& arrays, const std::filesystem::path& store);
/// Writes the documents of the arrays whose chunks are in `folder`, to suit `joined`: the group that they go
/// into, or empty for a new store. Returns the paths within `folder` that must move there, in order.
std::vector<std::filesystem::path> write_documents(const OutputArrays& arrays,
                                                   const std::filesystem::path& folder,
                                                   const std::filesystem::path& joined);

}  // namespace bigfft::detail::formats::zarr
