#pragma once

#include <array>
#include <span>
#include <string_view>

#include <bigfft/errors.hpp>

// The values of options, from text and back. A parser throws InvalidArgument with what it expected.
namespace bigfft::command {

/// In the order of the enumerators.
inline constexpr std::array backend_names{"auto", "cuda", "cpu"};
inline constexpr std::array boundary_names{"zero", "wrap", "reflect"};
inline constexpr std::array ends_names{"periodic",          "neumann",           "dirichlet",
                                       "dirichlet-neumann", "neumann-dirichlet", "free"};
inline constexpr std::array kind_names{"dft", "dct1", "dct2", "dct3", "dct4", "dst1", "dst2", "dst3", "dst4"};
inline constexpr std::array stencil_names{"spectral", "fd2"};
inline constexpr std::array norm_names{"backward", "ortho", "forward"};
inline constexpr std::array precision_names{"single", "double"};
inline constexpr std::array window_names{"none", "hann"};
inline constexpr std::array type_names{"float32", "float64", "complex64", "complex128"};

/// The position of a name, in any case. NumPy's and MATLAB's other spellings of it count too.
std::size_t parse_choice(std::string_view text, std::span<const char* const> names);
std::vector<std::size_t> parse_choices(std::string_view text, std::span<const char* const> names);
Index parse_integer(std::string_view text, Index least, Index most);
std::uint64_t parse_seed(std::string_view text);
double parse_number(std::string_view text);
std::vector<double> parse_numbers(std::string_view text);
std::vector<int> parse_axes(std::string_view text);
/// Empty if the list has no letter, and so is numbers.
std::vector<std::string> parse_axis_names(std::string_view text);
Shape parse_dims(std::string_view text);
Index parse_size(std::string_view text);
/// A size that may be 0.
Index parse_offset(std::string_view text);
bool is_auto(std::string_view text);

/// The option that makes a refused job work: "--device-memory 96K".
std::string budget_option(Budget budget, Index count);
/// "1.5 GiB", rounded for reading.
std::string readable_size(Index bytes);

}  // namespace bigfft::command
