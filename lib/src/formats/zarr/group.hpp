#pragma once

#include "formats/group_dimensions.hpp"
#include "formats/zarr/documents.hpp"

// What a new array must respect in a group that exists.
namespace bigfft::detail::formats::zarr {

/// Throws InvalidArgument if an array at `place` would take the place of anything but one array.
void check_place(const std::filesystem::path& store, const std::filesystem::path& place);

/// The names in a group, once the arrays `written` are new. Coordinates that only the old ones used are free.
GroupNames names_in_group(const std::filesystem::path& store, const std::filesystem::path& group,
                          const std::set<std::string>& written);

/// Makes the group's list of OME images true of a new array at `place`. `image` is null if it is none.
void list_image(Documents& documents, const std::filesystem::path& place, Json image);

}  // namespace bigfft::detail::formats::zarr
