#pragma once

#include <bit>
#include <string_view>

#include <bigfft/types.hpp>

namespace bigfft::detail::formats {

/// The kinds of number that the decoder reads. `extended` is the compiler's long double.
enum class Scalar { i8, u8, i16, u16, i32, u32, i64, u64, f16, bfloat16, f32, f64, extended };

constexpr bool is_integer(Scalar scalar) { return scalar <= Scalar::u64; }
constexpr bool is_unsigned(Scalar scalar) { return is_integer(scalar) && static_cast<int>(scalar) % 2 == 1; }
/// `bytes` is 1, 2, 4 or 8.
constexpr Scalar integer_scalar(std::size_t bytes, bool is_signed) {
  return static_cast<Scalar>(2 * std::countr_zero(bytes) + (is_signed ? 0 : 1));
}

/// How the values of an array lie in memory once they have been fetched.
struct NumberFormat {
  Scalar scalar = Scalar::f32;
  Index size = 0;  ///< Of one value, with both parts if it is complex.
  bool complex = false;
  bool imaginary_first = false;
  bool byte_swapped = false;
  bool boolean = false;

  int stored_bits = 0;    ///< In the file, of each part.
  int stored_digits = 0;  ///< Binary digits of a stored float; 0 for an integer.

  bool suits_single_precision() const { return stored_bits <= (stored_digits > 0 ? 32 : 16); }
  /// "uint16". Complex integers have the name of the complex type that holds them.
  std::string name() const;
  /// "<u2"
  std::string code() const;
  bool operator==(const NumberFormat&) const = default;
};

NumberFormat number_of(Scalar scalar, bool complex = false, std::endian order = std::endian::native);
NumberFormat number_of(Type type);
/// Nothing unless it is an integer of 8 or 16 bits, which the engines convert.
std::optional<Type> short_integers(Scalar scalar);
/// From NumPy's kind (b, i, u, f or c) and size in bytes. Nothing if there is no such number.
std::optional<NumberFormat> number_of(char kind, Index bytes, std::endian order = std::endian::native);
/// From NumPy's spelling: ">u2", "f4" or "uint16".
std::optional<NumberFormat> parse_number_type(std::string_view text);

/// A real value as it is stored, rounded or clipped to fit. A complex one gets 0 as its other part.
std::vector<std::byte> stored_bytes(const NumberFormat& number, long double value);

struct Float16 {
  std::uint16_t bits;
};
struct BFloat16 {
  std::uint16_t bits;
};

/// Calls `body` with a value of the C++ type for `scalar`.
template <class Body>
auto with_scalar(Scalar scalar, const Body& body) {
  switch (scalar) {
    // clang-format off
    case Scalar::i8: return body(std::int8_t{});
    case Scalar::u8: return body(std::uint8_t{});
    case Scalar::i16: return body(std::int16_t{});
    case Scalar::u16: return body(std::uint16_t{});
    case Scalar::i32: return body(std::int32_t{});
    case Scalar::u32: return body(std::uint32_t{});
    case Scalar::i64: return body(std::int64_t{});
    case Scalar::u64: return body(std::uint64_t{});
    case Scalar::f16: return body(Float16{});
    case Scalar::bfloat16: return body(BFloat16{});
    case Scalar::f32: return body(0.0F);
    case Scalar::f64: return body(0.0);
    default: return body(0.0L);
      // clang-format on
  }
}

}  // namespace bigfft::detail::formats
