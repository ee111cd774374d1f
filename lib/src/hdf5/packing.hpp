#pragma once

#include "hdf5/dataset.hpp"

namespace bigfft::detail::hdf5 {

/// What netCDF's attributes say about the stored numbers.
struct Packing {
  Scalar scalar = Scalar::f32;  ///< With `_Unsigned` applied.
  double scale = 1;
  double offset = 0;
  /// As it would be stored. Nothing if there is none, or if no stored number can equal it.
  std::optional<std::complex<long double>> fill{};

  bool rescales() const { return scale != 1 || offset != 0; }
};

/// Throws InvalidArgument for an attribute that makes no sense.
Packing read_packing(const Dataset& dataset);

}  // namespace bigfft::detail::hdf5
