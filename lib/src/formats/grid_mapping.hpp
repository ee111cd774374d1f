#pragma once

#include <functional>

#include "formats/metadata.hpp"

// How the CF conventions put an array on a map, in netCDF and in xarray's Zarr.
namespace bigfft::detail::formats {

/// The attributes of the variable of this name beside an array. Nothing if there is none.
using VariableLookup = std::function<std::optional<Attributes>(const std::string& name)>;

/// Sets the projection from the variable that an array's `attributes` name for its axes, if there is one.
void read_grid_mapping(const Attributes& attributes, const VariableLookup& lookup, Metadata& metadata);

/// With the axes of a map labelled, and an EPSG code spelled, as GDAL needs them in netCDF.
Metadata labelled_for_gdal(Metadata metadata);

}  // namespace bigfft::detail::formats
