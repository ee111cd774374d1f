#pragma once

#include "formats/hdf5/library.hpp"
#include "formats/number.hpp"

namespace bigfft::detail::formats::hdf5 {

/// How the values of a numeric dataset reach memory.
struct StoredType : NumberFormat {
  Id memory_type{};        ///< To read with. It is the file's own type unless `converted`.
  bool converted = false;  ///< The type is unusual, so HDF5 has to turn it into the one described here.
};

/// Nothing for a type that is not a real or complex number. The caller holds the Lock.
std::optional<StoredType> stored_type(hid_t type);

/// The type that the complex `type` converts to: two of `part`, the real one first. The caller holds the
/// Lock.
Id complex_type_like(hid_t type, hid_t part);

/// "uint16", "complex64", "string". The caller holds the Lock.
std::string type_name(hid_t type);

}  // namespace bigfft::detail::formats::hdf5
