#pragma once

#include <optional>
#include <string>

// Units of length and time, under the spellings that files and users use.
namespace bigfft::detail {

/// OME's name for a unit, such as "micrometer" or "millisecond". Empty if it is unknown.
std::string standard_unit(const std::string& unit);
/// "um" for "micrometer". An unknown unit stays as it is.
std::string unit_symbol(const std::string& unit);

/// Nothing unless both units are known, and measure the same quantity.
std::optional<double> converted(double value, const std::string& from, const std::string& to);

}  // namespace bigfft::detail
