#pragma once

#include <string>

#include <bigfft/spectral.hpp>

namespace bigfft::detail {

/// Gives the text to `append` a block at a time.
void write_spectrum_csv(const PowerSpectrum& spectrum, const std::function<void(std::string_view)>& append);
/// A log-log plot. `title` names the data, and may hold any text.
std::string spectrum_svg(const PowerSpectrum& spectrum, const std::string& title);

}  // namespace bigfft::detail
