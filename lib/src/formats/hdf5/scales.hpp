#pragma once

#include "formats/hdf5/library.hpp"
#include "formats/output_array.hpp"

namespace bigfft::detail::formats::hdf5 {

/// The dataset of an output, in a file that is being made.
struct NewDataset {
  Id id;
  const OutputDescription* output;
};

/// Writes coordinates as dimension scales beside the datasets, and their map projections. Datasets of a group
/// share those that are equal. For netCDF every axis gets a scale; otherwise only those whose coordinates
/// were listed. The caller holds the Lock.
void write_scales(const Id& file, const std::vector<NewDataset>& datasets, bool netcdf);

/// For a dataset or a group, with no timestamps. netCDF needs the order of creation to add to a file.
Id creation_properties(hid_t kind, bool netcdf);

}  // namespace bigfft::detail::formats::hdf5
