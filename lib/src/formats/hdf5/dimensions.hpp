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

struct Scale {
  std::string name{};
  bool is_from_netcdf = false;
  Index longest_use = 0;  ///< The length of its longest variable.
};

/// One for each axis, null where it has no scale.
using Dimensions = std::vector<const Scale*>;

/// Examines each scale once, however many datasets share it.
class ScaleCache {
 public:
  /// Valid as long as this object.
  Dimensions dimensions_of(const Dataset& dataset, const Attributes& attributes);

 private:
  struct InFile {
    std::map<hobj_ref_t, std::string> names;
    std::map<hobj_ref_t, Scale> scales;
  };
  const Scale* find(const Dataset& user, hobj_ref_t reference);

  std::map<std::string, InFile> files_;
};

bool is_netcdf(const Dataset& dataset, const Attributes& attributes, const Dimensions& dimensions);

/// A netCDF variable is as long as its dimensions, and an unlimited one as long as its longest variable.
Shape netcdf_shape(const Dataset& dataset, const Dimensions& dimensions);

}  // namespace bigfft::detail::formats::hdf5
