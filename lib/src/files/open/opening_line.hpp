#pragma once

#include "files/open/defaults.hpp"

// The phrases in which a run says what was chosen.
namespace bigfft::detail {

/// Starts every message that is a warning.
inline constexpr const char* warning_prefix = "warning: ";

/// "1,2 (y,x)", or "1,2" if they have no names.
std::string axes_text(const formats::Metadata& metadata, const std::vector<int>& axes);
/// "axes 1,2 (y,x), batches along 0 (t)"
std::string axes_and_batches_text(const formats::Metadata& metadata, const Shape& shape,
                                  const std::vector<int>& axes);

/// "spacing 2,0.5,0.5 um"
std::string spacing_text(const Spacing& spacing);
/// For lengths in cells, or frequencies per cell: "gaussian 2 cells (z 0.8 um, y 0.2 um, x 0.2 um)".
std::string cells_text(const std::string& parameter, const std::vector<double>& values, bool per_cell,
                       const formats::Metadata& metadata, const std::vector<int>& axes);

}  // namespace bigfft::detail
