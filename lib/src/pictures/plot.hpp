#pragma once

#include <string>

#include <bigfft/types.hpp>

namespace bigfft::detail {

/// The columns of a power spectrum as a log-log plot in SVG, or its shell correlation if it has one. `title`
/// names the data, and may hold any text.
std::string spectrum_svg(const Results& columns, const std::string& title);

}  // namespace bigfft::detail
