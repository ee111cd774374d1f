#pragma once

#include <string>

#include <bigfft/spectral.hpp>

namespace bigfft::detail {

std::string spectrum_csv(const PowerSpectrum& spectrum);
/// A log-log plot. `title` names the data, and may hold any text.
std::string spectrum_svg(const PowerSpectrum& spectrum, const std::string& title);

}  // namespace bigfft::detail
