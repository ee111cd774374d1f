#pragma once

#include <bigfft/bigfft.hpp>

// The terms of du/dt = P(u x curl u) + viscosity laplacian(u), on n^3 float64 points in a periodic box of
// side 2 pi. P takes away the divergence, as the pressure does.
namespace flow {

/// Each of these makes three components from three, or from two vectors' six. Spectra have `modes`^3 modes.
bigfft::TileFunction curl(bigfft::Index modes);
bigfft::TileFunction cross_product();
/// P, on the modes that the product cannot alias. The others become 0.
bigfft::TileFunction projection(bigfft::Index n, bigfft::Index modes);

/// Both take the spectra of the velocity's components, and give three spectra. With 2 n / 3 modes, which
/// is the 3/2 rule, the result is that of whole spectra, from less than a third of the values.
bigfft::Pipeline advection(bigfft::Index n, bigfft::Index modes);
bigfft::Pipeline right_hand_side(bigfft::Index n, bigfft::Index modes, double viscosity);

}  // namespace flow
