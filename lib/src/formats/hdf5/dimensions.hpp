#pragma once

#include "formats/hdf5/dataset.hpp"

// Dimension scales, and the conventions with which netCDF-4 builds on them. The caller holds the Lock.
namespace bigfft::detail::formats::hdf5 {

/// netCDF gives this prefix to a variable that is named like a dimension but is not its coordinate.
constexpr std::string_view non_coordinate_prefix = "_nc4_non_coord_";
/// How the attribute NAME starts in a dataset that only stands for a dimension.
constexpr std::string_view placeholder_name = "This is a netCDF dimension but not a netCDF variable.";

bool is_scale(const Attributes& attributes);
bool is_placeholder(const Attributes& attributes);

/// An item of a scale's REFERENCE_LIST.
struct ScaleUse {
  hobj_ref_t dataset;
  int dimension;
};
Id scale_use_type();

struct Dimension {
  std::optional<Dataset> scale{};
  Attributes attributes{};  ///< Of the scale.
};

/// One for each axis.
std::vector<Dimension> dimensions_of(const Dataset& dataset, const Attributes& attributes);

bool is_netcdf(const Dataset& dataset, const Attributes& attributes,
               const std::vector<Dimension>& dimensions);

/// A netCDF variable is as long as its dimensions, and an unlimited one as long as its longest variable.
Shape netcdf_shape(const Dataset& dataset, const std::vector<Dimension>& dimensions);

}  // namespace bigfft::detail::formats::hdf5
