#pragma once

#include "hdf5/library.hpp"
#include "hdf5/output.hpp"

// The attributes that docs/files.md describes.
namespace bigfft::detail::hdf5 {

struct Dataset;

/// Every output gets the format version; a spectrum gets the rest.
void write_attributes(hid_t dataset, const std::optional<SpectrumAttributes>& spectrum);

/// Whether the dataset says that it is a spectrum from bigfft.
bool is_spectrum(const Dataset& dataset);

/// Nothing for a dataset that is no such spectrum. Throws InvalidArgument if the attributes are incomplete,
/// do not fit the dataset, or are of a newer format.
std::optional<SpectrumAttributes> read_spectrum_attributes(const Dataset& dataset);

}  // namespace bigfft::detail::hdf5
