#pragma once

#include "formats/format.hpp"

// HDF5, which includes netCDF-4 and MATLAB's -v7.3 files.
namespace bigfft::detail::formats::hdf5 {

bool recognises(const std::filesystem::path& path, std::string_view start);
std::unique_ptr<ArrayFile> open(const std::filesystem::path& path);
std::unique_ptr<OutputArray> describe_output(OutputDescription output, std::vector<std::string>& warnings);
std::unique_ptr<OutputArray> describe_netcdf_output(OutputDescription output,
                                                    std::vector<std::string>& warnings);

}  // namespace bigfft::detail::formats::hdf5
