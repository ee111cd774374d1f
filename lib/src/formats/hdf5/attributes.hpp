#pragma once

#include <functional>

#include "formats/attributes.hpp"
#include "formats/hdf5/library.hpp"

// The caller holds the Lock.
namespace bigfft::detail::formats::hdf5 {

/// Of an attribute or a dataset, whose values `read` gives in their own type. Empty if that fails.
std::vector<std::string> read_texts(hid_t type, Index count, const std::function<herr_t(void*)>& read);

/// Nothing if they cannot be listed; `last_error` then says why.
std::optional<Attributes> read_attributes(hid_t object);
/// Of the object with this path, in the file of `neighbour`. Nothing if there is none.
std::optional<Attributes> attributes_at(hid_t neighbour, const std::string& path);

/// Numbers become 64-bit integers or doubles, and texts strings of a fixed length.
void write_attributes(hid_t object, const Attributes& attributes);
void write_attribute(hid_t object, const char* name, hid_t type, const Id& space, const void* values);

}  // namespace bigfft::detail::formats::hdf5
