#pragma once

#include "operations/shared/psf.hpp"

namespace bigfft::detail {

/// Finds single cells that outshine the bead but lie apart from it, and gives each its neighbours' mean. They
/// would be taken for the peak. Returns how many there were.
int remove_hot_pixels(Psf& psf);

}  // namespace bigfft::detail
