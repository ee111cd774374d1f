#pragma once

#include <string>

#include <bigfft/types.hpp>

namespace bigfft::detail {

/// "256x256x129"
std::string shape_text(const Shape& shape);
/// "1.5 GiB", rounded for reading.
std::string bytes_text(Index bytes);
/// "96K" or "3G": exact, as the command's options take it.
std::string size_option_text(Index bytes);
/// For names and flags that are ASCII.
std::string lower_case(std::string text);
const char* name_of(Type type);
const char* name_of(Backend backend);

}  // namespace bigfft::detail
