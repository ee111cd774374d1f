#pragma once

#include <optional>

#include "operations/shared/psf.hpp"

namespace bigfft::detail {

/// What a camera records where there is no light.
struct Pedestal {
  double level = 0;
  double noise = 0;  ///< The standard deviation of one cell.
};

/// Nothing unless the darkest quarter of the PSF is flat, and a peak stands well above it.
std::optional<Pedestal> find_pedestal(const Psf& psf);

/// Subtracts the level, and keeps only light that stands out of the noise. Merely dropping the negative
/// values would leave a pedestal of 0.4 times the noise, which over many cells outweighs the peak.
void take_off(const Pedestal& pedestal, Psf& psf);

}  // namespace bigfft::detail
