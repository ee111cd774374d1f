#pragma once

#include "formats/spectrum_attributes.hpp"

// The coordinates of a spectrum. Its attributes describe the axes of its field, and these are for other
// readers.
namespace bigfft::detail::formats {

/// The axes of a field's spectrum: `x` becomes `freq_x`, in cycles per unit of `x`, or per cell if it has no
/// step.
std::vector<Axis> frequency_axes(std::vector<Axis> axes, const SpectrumAttributes& spectrum);

/// The field's coordinates along the transformed axes, where origin and step would not give them to the bit.
/// xarray drops the cells whose coordinates differ when it combines two arrays.
Attributes coordinate_attributes(const std::vector<Axis>& axes, const SpectrumAttributes& spectrum);
/// Gives the axes of a spectrum's field those coordinates again.
void restore_coordinates(const Attributes& attributes, const SpectrumAttributes& spectrum,
                         std::vector<Axis>& axes);

/// Whether the file's dimension `name` along `index` holds a spectrum's frequencies, which a reader passes
/// over. Clears the field's `axis` if the name shows that another program has moved the axes since.
bool passes_over_frequencies(const StoredArray& array, std::size_t index, const std::string& name,
                             Axis& axis);

}  // namespace bigfft::detail::formats
