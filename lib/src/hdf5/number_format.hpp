#pragma once

#include <bit>

#include "hdf5/library.hpp"

namespace bigfft::detail::hdf5 {

/// The kinds of number that the decoder reads. `extended` is the compiler's long double.
enum class Scalar { i8, u8, i16, u16, i32, u32, i64, u64, f16, bfloat16, f32, f64, extended };

constexpr bool is_integer(Scalar scalar) { return scalar <= Scalar::u64; }
constexpr bool is_unsigned(Scalar scalar) { return is_integer(scalar) && static_cast<int>(scalar) % 2 == 1; }
/// `bytes` is 1, 2, 4 or 8.
constexpr Scalar integer_scalar(std::size_t bytes, bool is_signed) {
  return static_cast<Scalar>(2 * std::countr_zero(bytes) + (is_signed ? 0 : 1));
}

/// How the values of a numeric dataset reach memory.
struct NumberFormat {
  Id memory_type{};        ///< To read with. It is the file's own type unless `converted`.
  bool converted = false;  ///< The type is unusual, so HDF5 has to turn it into the one described here.
  Scalar scalar = Scalar::f32;
  Index size = 0;  ///< Of one value, with both parts if it is complex.
  bool complex = false;
  bool imaginary_first = false;
  bool byte_swapped = false;

  int stored_bits = 0;    ///< In the file, of each part.
  int stored_digits = 0;  ///< Binary digits of a stored float; 0 for an integer.

  bool suits_single_precision() const { return stored_bits <= (stored_digits > 0 ? 32 : 16); }
};

/// Nothing for a type that is not a real or complex number. The caller holds the Lock.
std::optional<NumberFormat> number_format(hid_t type);

/// The type that the complex `type` converts to: two of `part`, the real one first. The caller holds the
/// Lock.
Id complex_type_like(hid_t type, hid_t part);

/// "uint16", "complex64", "string". The caller holds the Lock.
std::string type_name(hid_t type);

}  // namespace bigfft::detail::hdf5
