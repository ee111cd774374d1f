#pragma once

#include <bigfft/bigfft.hpp>

namespace flow {

/// The pipelines of terms.hpp as text, from which the library makes the code for either back end.
bigfft::Program advection_program(bigfft::Index n, bigfft::Index modes);
bigfft::Program right_hand_side_program(bigfft::Index n, bigfft::Index modes, double viscosity);

}  // namespace flow
