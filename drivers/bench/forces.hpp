#pragma once

#include <bigfft/pipeline.hpp>

namespace bigfft::bench {

/// From a density to the three components of -grad(potential), on n^3 float64 points in a box of side 2 pi.
Pipeline forces_from_density(Index n);

}  // namespace bigfft::bench
