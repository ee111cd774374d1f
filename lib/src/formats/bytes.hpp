#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cstring>
#include <filesystem>
#include <string_view>

#include <bigfft/types.hpp>

// What the parsers of headers share. Their numbers come straight from files, so nothing here overflows.
namespace bigfft::detail::formats {

/// Throws InvalidArgument for a file that contradicts itself or its format.
[[noreturn]] void refuse_damaged(const std::string& label, const std::string& reason);

/// Up to `count` bytes from `offset` on; fewer where the file ends.
std::string read_bytes(const std::filesystem::path& file, Index offset, Index count);

/// The caller has checked that the number lies within `bytes`.
template <class Number>
Number number_at(std::string_view bytes, std::size_t offset, std::endian order) {
  std::array<char, sizeof(Number)> copy{};
  std::ranges::copy(bytes.substr(offset, copy.size()), copy.begin());
  if (order != std::endian::native) std::ranges::reverse(copy);
  return std::bit_cast<Number>(copy);
}

/// Of UTF-16 or UTF-32, as `Unit` says. Empty if the bytes are not that. Paths are the standard library's one
/// way between encodings that is not deprecated.
template <class Unit>
std::string as_utf8(std::string_view bytes, std::endian order) try {
  std::basic_string<Unit> units;
  for (std::size_t at = 0; at + sizeof(Unit) <= bytes.size(); at += sizeof(Unit))
    units += number_at<Unit>(bytes, at, order);
  const std::u8string text = std::filesystem::path(units).u8string();
  return {text.begin(), text.end()};
} catch (const std::filesystem::filesystem_error&) {
  return "";
}

/// In the machine's byte order.
template <class Number>
std::string bytes_of(Number number) {
  return {reinterpret_cast<const char*>(&number), sizeof number};
}

/// The size of an array, or 2^62 if it is larger. Lengths are not negative.
Index saturated_size(const Shape& shape, Index element);

std::string_view trimmed(std::string_view text);
std::vector<std::string_view> split(std::string_view text, char separator);
/// Texts of one width, which is above 0.
std::vector<std::string> cut_every(std::string_view bytes, std::size_t width);

/// Nothing unless the whole text is a number that the type can hold.
template <class Number>
std::optional<Number> to_number(std::string_view text) {
  text = trimmed(text);
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  Number value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc{} || end != text.data() + text.size()) return std::nullopt;
  return value;
}

/// The shortest decimal that rounds to `value`: 1.06, where widening gives 1.059999943.
double as_decimal(float value);

}  // namespace bigfft::detail::formats
