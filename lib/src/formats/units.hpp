#pragma once

#include <optional>
#include <string>

// Units of length and time, under the spellings that files use.
namespace bigfft::detail::formats {

/// OME's name for a unit, such as "micrometer" or "millisecond". Empty if it is unknown.
std::string standard_unit(const std::string& unit);

/// Nothing unless both units are known, and measure the same quantity.
std::optional<double> converted(double value, const std::string& from, const std::string& to);

}  // namespace bigfft::detail::formats
