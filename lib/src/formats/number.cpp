#include "formats/number.hpp"

#include <fmt/format.h>

#include <array>
#include <cmath>
#include <limits>

#include "formats/bytes.hpp"
#include "support/text.hpp"

namespace bigfft::detail::formats {
namespace {

template <class Number>
Number nearest(long double value) {
  using Limits = std::numeric_limits<Number>;
  if constexpr (std::is_same_v<Number, Float16>) {
    const int sign = std::signbit(value) ? 0x8000 : 0;
    const long double size = std::abs(value);
    if (!(size < 65520)) return {static_cast<std::uint16_t>(sign | (std::isnan(value) ? 0x7e00 : 0x7c00))};
    const int exponent = size < 0x1p-14L ? -14 : std::ilogb(size);
    return {static_cast<std::uint16_t>(
        sign | ((exponent + 14) * 1024 + std::lrint(std::ldexp(size, 10 - exponent))))};
  } else if constexpr (std::is_same_v<Number, BFloat16>) {
    return {static_cast<std::uint16_t>(std::bit_cast<std::uint32_t>(static_cast<float>(value)) >> 16)};
  } else if constexpr (std::is_integral_v<Number>) {
    return std::isnan(value)
               ? 0
               : static_cast<Number>(std::clamp<long double>(value, Limits::min(), Limits::max()));
  } else {
    return static_cast<Number>(value);
  }
}

}  // namespace

std::vector<std::byte> stored_bytes(const NumberFormat& number, long double value) {
  std::vector<std::byte> bytes(number.size);
  with_scalar(number.scalar, [&]<class Number>(Number) {
    const auto stored = nearest<Number>(value);
    std::memcpy(bytes.data(), &stored, sizeof stored);
    if (number.byte_swapped) std::reverse(bytes.begin(), bytes.begin() + sizeof stored);
  });
  return bytes;
}

std::string NumberFormat::name() const {
  if (boolean) return "bool";
  if (complex && stored_digits == 0) return suits_single_precision() ? "complex64" : "complex128";
  if (complex) return fmt::format("complex{}", 2 * stored_bits);
  if (scalar == Scalar::bfloat16) return "bfloat16";
  if (stored_digits > 0) return fmt::format("float{}", stored_bits);
  return fmt::format("{}int{}", is_unsigned(scalar) ? "u" : "", stored_bits);
}

std::string NumberFormat::code() const {
  const bool little = (std::endian::native == std::endian::little) != byte_swapped;
  const char real_kind = !is_integer(scalar) ? 'f' : is_unsigned(scalar) ? 'u' : 'i';
  return fmt::format("{}{}{}", size == 1 ? '|' : little ? '<' : '>', complex ? 'c' : real_kind, size);
}

NumberFormat number_of(Scalar scalar, bool complex, std::endian order) {
  constexpr std::array float_digits{11, 8, 24, 53, std::numeric_limits<long double>::digits};
  const int bytes = with_scalar(scalar, [](auto number) { return static_cast<int>(sizeof number); });
  const int among_floats = static_cast<int>(scalar) - static_cast<int>(Scalar::f16);
  return {.scalar = scalar,
          .size = complex ? 2 * bytes : bytes,
          .complex = complex,
          .byte_swapped = bytes > 1 && order != std::endian::native,
          .stored_bits = 8 * bytes,
          .stored_digits = is_integer(scalar) ? 0 : float_digits.at(among_floats)};
}

std::optional<Type> short_integers(Scalar scalar) {
  if (scalar > Scalar::u16) return {};
  return std::array{Type::int8, Type::uint8, Type::int16, Type::uint16}.at(static_cast<std::size_t>(scalar));
}

NumberFormat number_of(Type type) {
  if (is_integer(type))
    return number_of(integer_scalar(size_of(type), type == Type::int8 || type == Type::int16));
  return number_of(is_double(type) ? Scalar::f64 : Scalar::f32, is_complex(type));
}

std::optional<NumberFormat> number_of(char kind, Index bytes, std::endian order) {
  if (bytes < 1 || !std::has_single_bit(static_cast<std::size_t>(bytes))) return {};
  if (kind == 'b' && bytes == 1) {
    NumberFormat number = number_of(Scalar::u8);
    number.boolean = true;
    return number;
  }
  if ((kind == 'i' || kind == 'u') && bytes <= 8)
    return number_of(integer_scalar(bytes, kind == 'i'), false, order);
  if (kind != 'f' && kind != 'c') return {};
  for (const Scalar scalar : {Scalar::f16, Scalar::f32, Scalar::f64, Scalar::extended}) {
    const NumberFormat number = number_of(scalar, kind == 'c', order);
    if (number.size == bytes && !(scalar == Scalar::extended && number.byte_swapped)) return number;
  }
  return {};
}

std::optional<NumberFormat> parse_number_type(std::string_view text) {
  text = trimmed(text);
  std::endian order = std::endian::native;
  if (text.starts_with('<')) order = std::endian::little;
  if (text.starts_with('>')) order = std::endian::big;
  if (text.find_first_of("<>=|") == 0) text.remove_prefix(1);
  if (text.empty()) return {};
  if (const auto bytes = to_number<Index>(text.substr(1))) return number_of(text[0], *bytes, order);

  const std::string name = lower_case(std::string(text));
  if (name == "bool") return number_of('b', 1);
  if (name == "single" || name == "double") return number_of('f', name == "single" ? 4 : 8, order);
  for (const std::string_view kind : {"int", "uint", "float", "complex"}) {
    const auto bits = name.starts_with(kind) ? to_number<Index>(name.substr(kind.size())) : std::nullopt;
    if (bits && *bits % 8 == 0) return number_of(kind[0], *bits / 8, order);
  }
  return {};
}

}  // namespace bigfft::detail::formats
