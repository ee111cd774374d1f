#pragma once

#include "formats/hdf5/library.hpp"
#include "formats/output_array.hpp"

namespace bigfft::detail::formats::hdf5 {

/// Writes coordinates as dimension scales beside an output's dataset, and its map projection. For netCDF
/// every axis gets a scale; otherwise only those whose coordinates were listed. The caller holds the Lock.
void write_scales(const Id& file, const Id& dataset, const OutputDescription& output, bool netcdf);

/// For a dataset or a group, with no timestamps. netCDF needs the order of creation to add to a file.
Id creation_properties(hid_t kind, bool netcdf);

}  // namespace bigfft::detail::formats::hdf5
