#pragma once

#include <bigfft/files.hpp>

#include "formats/spectrum_attributes.hpp"

// Which transform goes with which axis of a file. All of these throw InvalidArgument.
namespace bigfft::detail {

/// How many end the list without being a DFT.
std::size_t kinds_after_last_dft(const std::vector<Kind>& kinds);

/// Lists go by ascending axes, so `--axes` in another order would leave a doubt.
void check_ascending(const std::vector<int>& given_axes, const Shape& shape, const char* option);

/// What a spectrum's attributes say for each of `axes`, which `transform` may repeat but not contradict.
std::vector<Kind> recorded_kinds(const formats::SpectrumAttributes& recorded, const std::vector<int>& axes,
                                 const FileTransform& transform, const std::string& label);

/// Refuses the options that mean something only for a DFT.
void check_without_dft(const FileTransform& transform);

}  // namespace bigfft::detail
