#pragma once

#include "formats/format.hpp"

// The classic formats of netCDF: CDF-1, CDF-2 and CDF-5. netCDF-4 is HDF5.
namespace bigfft::detail::formats::netcdf {

bool recognises(const std::filesystem::path& path, std::string_view start);
std::unique_ptr<ArrayFile> open(const std::filesystem::path& path);

}  // namespace bigfft::detail::formats::netcdf
