#include "support/text.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>

namespace bigfft::detail {

std::string shape_text(const Shape& shape) { return fmt::format("{}", fmt::join(shape, "x")); }

std::string bytes_text(Index bytes) {
  if (bytes < 1024) return fmt::format("{} B", bytes);
  auto value = static_cast<double>(bytes) / 1024;
  const char* unit = "KMGTPE";
  for (; value >= 1024; value /= 1024) ++unit;
  return fmt::format("{:.4g} {}iB", value, *unit);
}

std::string size_option_text(Index bytes) {
  constexpr std::array units{"", "K", "M", "G", "T"};
  std::size_t unit = 0;
  for (; bytes != 0 && bytes % 1024 == 0 && unit + 1 < units.size(); ++unit) bytes /= 1024;
  return fmt::format("{}{}", bytes, units[unit]);
}

std::string lower_case(std::string text) {
  for (char& letter : text) {
    if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
  }
  return text;
}

const char* name_of(Type type) {
  constexpr std::array names{"float32", "float64", "complex64", "complex128",
                             "uint8",   "int8",    "uint16",    "int16"};
  return names.at(static_cast<std::size_t>(type));
}

const char* name_of(Backend backend) {
  constexpr std::array names{"auto", "cuda", "cpu"};
  return names.at(static_cast<std::size_t>(backend));
}

}  // namespace bigfft::detail
