#pragma once

#include <span>
#include <string_view>

#include <bigfft/errors.hpp>
#include <bigfft/program.hpp>

// The values of parameters, as users type them. A parser throws InvalidArgument with what it expected.
namespace bigfft::detail {

/// The position of a name, in any case. NumPy's and MATLAB's other spellings of it count too.
std::size_t parse_choice(std::string_view text, std::span<const std::string> names);
std::vector<std::size_t> parse_choices(std::string_view text, std::span<const std::string> names);
bool parse_flag(std::string_view text);
Index parse_integer(std::string_view text, Index least, Index most);
std::uint64_t parse_seed(std::string_view text);
double parse_number(std::string_view text);
/// As Python writes one: "2", "-1j" or "(1+2j)".
ProgramNumber parse_complex(std::string_view text);
/// NAME=VALUE, for a name that a program could use. `form` says what was expected.
std::pair<std::string, std::string> parse_named(std::string_view text, const char* form);
std::vector<double> parse_numbers(std::string_view text);
/// Numbers in one unit: OME's name for it, "degrees", or empty for bare numbers.
struct Measures {
  std::vector<double> values{};
  std::string unit{};
};
/// Bare numbers, or lengths, times or angles that each have a unit, as in "0.5um,100nm,100nm". A 0 needs
/// none.
Measures parse_measures(std::string_view text);
/// Nothing unless the two units measure the same.
std::optional<std::vector<double>> measures_in(const Measures& measures, const std::string& unit);
std::vector<int> parse_axes(std::string_view text);
/// Empty if the list has no letter, and so is numbers.
std::vector<std::string> parse_axis_names(std::string_view text);
Shape parse_dims(std::string_view text);
Index parse_size(std::string_view text);
/// A size that may be 0.
Index parse_offset(std::string_view text);
bool is_auto(std::string_view text);

}  // namespace bigfft::detail
