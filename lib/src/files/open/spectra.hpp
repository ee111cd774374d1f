#pragma once

#include "files/open/chosen_array.hpp"

// The spectra of an operation that describes its own arrays, and the attributes of those in files.
namespace bigfft::detail {

/// Nothing if attributes cannot describe such spectra: they are truncated, or halved along another axis than
/// the highest.
std::optional<formats::SpectrumAttributes> attributes_of(const Problem& spectra);

/// Throws InvalidArgument if the array has attributes, and they are not those that `taker` needs.
void require_spectrum(const ChosenArray& array, const std::optional<formats::SpectrumAttributes>& wanted,
                      const std::string& taker);

}  // namespace bigfft::detail
