#pragma once

#include <cmath>
#include <complex>

#include "formats/number.hpp"

namespace bigfft::detail::formats {

class StoredArray;

/// A stored value that stands for a missing one.
struct Mark {
  std::complex<long double> value{};
  const char* name = "";  ///< Completes "the value is".
};

/// What the stored numbers of an array mean.
struct Packing {
  Scalar scalar = Scalar::f32;  ///< With `_Unsigned` applied.
  double scale = 1;
  double offset = 0;
  std::vector<Mark> marks{};
  /// Stored values beyond these are missing.
  std::optional<long double> lowest{};
  std::optional<long double> highest{};

  bool rescales() const { return scale != 1 || offset != 0; }
  /// Adds the value as it would be stored, unless no stored number can equal it.
  void add_mark(const NumberFormat& number, std::complex<long double> value, const char* name);
};

/// From `_Unsigned`, `_FillValue`, `scale_factor` and `add_offset`. Throws InvalidArgument for an attribute
/// that makes no sense.
Packing attribute_packing(const StoredArray& array);

/// The same, with the `missing_value` and the valid range of the CF conventions.
Packing cf_packing(const StoredArray& array, std::vector<std::string>& warnings);

/// The same, with netCDF's fill of unwritten cells: all that the netCDF4 Python package masks.
Packing netcdf_packing(const StoredArray& array, std::vector<std::string>& warnings);

/// What netCDF puts in unwritten cells.
long double default_fill(Scalar scalar);

/// Throws InvalidArgument for an image of MINC 1 or 2, which has a scale for each slice.
void refuse_minc(const StoredArray& array);

}  // namespace bigfft::detail::formats
