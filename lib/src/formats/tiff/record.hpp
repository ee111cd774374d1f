#pragma once

#include "formats/metadata.hpp"

// What bigfft knows of an output's axes and edges, which no flavour of description can hold in full. It is
// kept in the Software tag, which other programs replace when they save the file.
namespace bigfft::detail::formats::tiff {

/// For a file with this description.
std::string record_of(const Metadata& metadata, const Shape& shape, const std::string& description);

/// For an array of `shape`, which may lack the recorded axes of length 1. Nothing if `software` is no record,
/// or if the shape or the description has been changed since.
std::optional<Metadata> recorded_in(const std::string& software, const Shape& shape,
                                    const std::string& description);

}  // namespace bigfft::detail::formats::tiff
