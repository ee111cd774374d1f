#pragma once

#include "formats/output_array.hpp"

namespace bigfft::detail::formats::hdf5 {

/// Writes all but the values of a file with one contiguous dataset for each array, as it is stored. Returns
/// the offsets of their values, the last of which end the file.
std::vector<Index> write_file_header(const File& file, const OutputArrays& arrays, bool netcdf);

}  // namespace bigfft::detail::formats::hdf5
