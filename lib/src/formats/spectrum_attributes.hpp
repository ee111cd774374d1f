#pragma once

#include "formats/stored_array.hpp"

// The attributes that docs/files.md describes.
namespace bigfft::detail::formats {

/// What a spectrum's attributes record, so that it can be inverted.
struct SpectrumAttributes {
  Shape field_shape{};      ///< Of the array that was transformed, after any resizing.
  std::vector<int> axes{};  ///< Ascending.
  bool half = false;        ///< The field was real, and the last DFT axis is halved.
  bool shifted = false;
  Norm norm = Norm::backward;
  std::vector<Kind> kinds{};  ///< One for each of `axes`; empty if all are DFTs.

  /// The position in `axes` of the last DFT, or -1.
  int last_dft() const;
};

/// Every output gets the format version; a spectrum gets the rest.
Attributes output_attributes(const std::optional<SpectrumAttributes>& spectrum);

/// Whether the array says that it is a spectrum from bigfft.
bool is_spectrum(const StoredArray& array);

/// Nothing for an array that is no such spectrum. Throws InvalidArgument if the attributes are incomplete,
/// do not fit the array, or are of a newer format.
std::optional<SpectrumAttributes> read_spectrum_attributes(const StoredArray& array);

}  // namespace bigfft::detail::formats
