#pragma once

#include <bigfft/spectral.hpp>

namespace bigfft::detail {

/// Throws InvalidArgument for a cut-off above every frequency of the grid, which is usually a period or in
/// other units. The message puts `prefix` before the names of options.
void check_cutoffs(const Field& field, const Filter& filter, const char* prefix);

}  // namespace bigfft::detail
