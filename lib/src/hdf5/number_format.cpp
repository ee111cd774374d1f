#include "hdf5/number_format.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <bit>

#include "support/text.hpp"

namespace bigfft::detail::hdf5 {
namespace {

struct FloatLayout {
  Scalar scalar;
  std::size_t exponent_bits;
  std::size_t mantissa_bits;
};
constexpr std::array<FloatLayout, 4> float_layouts{
    {{Scalar::f16, 5, 10}, {Scalar::bfloat16, 8, 7}, {Scalar::f32, 8, 23}, {Scalar::f64, 11, 52}}};

constexpr std::array<std::array<std::string_view, 2>, 3> part_names{
    {{"r", "i"}, {"re", "im"}, {"real", "imag"}}};

bool fills_its_bytes(hid_t type) {
  const std::size_t size = H5Tget_size(type);
  return std::has_single_bit(size) && size <= 8 && H5Tget_precision(type) == 8 * size &&
         H5Tget_order(type) != H5T_ORDER_VAX;
}

NumberFormat as_stored(hid_t type, Scalar scalar) {
  return {.memory_type = Id(must(H5Tcopy(type))),
          .scalar = scalar,
          .size = static_cast<Index>(H5Tget_size(type)),
          .byte_swapped = H5Tget_size(type) > 1 && H5Tget_order(type) != H5Tget_order(H5T_NATIVE_INT),
          .stored_bits = static_cast<int>(H5Tget_precision(type))};
}

NumberFormat converted_to(hid_t native, Scalar scalar, std::size_t stored_bits) {
  NumberFormat format = as_stored(native, scalar);
  format.converted = true;
  format.stored_bits = static_cast<int>(stored_bits);
  return format;
}

NumberFormat integer_format(hid_t type, bool is_signed) {
  if (fills_its_bytes(type)) return as_stored(type, integer_scalar(H5Tget_size(type), is_signed));
  const std::size_t bits = H5Tget_precision(type);
  if (bits > 64) return converted_to(H5T_NATIVE_LDOUBLE, Scalar::extended, bits);
  return is_signed ? converted_to(H5T_NATIVE_INT64, Scalar::i64, bits)
                   : converted_to(H5T_NATIVE_UINT64, Scalar::u64, bits);
}

NumberFormat float_format(hid_t type) {
  std::size_t sign_at = 0, exponent_at = 0, exponent_bits = 0, mantissa_at = 0, mantissa_bits = 0;
  must(H5Tget_fields(type, &sign_at, &exponent_at, &exponent_bits, &mantissa_at, &mantissa_bits));
  const auto* layout = std::ranges::find_if(float_layouts, [&](const FloatLayout& known) {
    return known.exponent_bits == exponent_bits && known.mantissa_bits == mantissa_bits;
  });
  const bool implied_digit = H5Tget_norm(type) == H5T_NORM_IMPLIED;
  const std::size_t bits = H5Tget_precision(type);
  const bool usual = layout != float_layouts.end() && fills_its_bytes(type) && implied_digit &&
                     mantissa_at == 0 && exponent_at == mantissa_bits &&
                     sign_at == exponent_at + exponent_bits && sign_at == bits - 1 &&
                     H5Tget_ebias(type) == (1U << (exponent_bits - 1)) - 1;
  NumberFormat format = usual        ? as_stored(type, layout->scalar)
                        : bits <= 64 ? converted_to(H5T_NATIVE_DOUBLE, Scalar::f64, bits)
                                     : converted_to(H5T_NATIVE_LDOUBLE, Scalar::extended, bits);
  format.stored_digits = static_cast<int>(mantissa_bits) + (implied_digit ? 1 : 0);
  return format;
}

std::string member_name(hid_t type, unsigned member) {
  char* allocated = H5Tget_member_name(type, member);
  std::string name = allocated != nullptr ? allocated : "";
  H5free_memory(allocated);
  return name;
}

/// Which member of a compound is the real part, if it has two that are named as the parts of a complex
/// number.
std::optional<unsigned> real_member(hid_t type) {
  if (H5Tget_nmembers(type) != 2) return {};
  for (const unsigned real : {0U, 1U}) {
    for (const auto& names : part_names) {
      if (lower_case(member_name(type, real)) == names[0] &&
          lower_case(member_name(type, 1 - real)) == names[1]) {
        return real;
      }
    }
  }
  return {};
}

std::optional<NumberFormat> compound_format(hid_t type) {
  const std::optional<unsigned> real = real_member(type);
  if (!real || H5Tget_member_class(type, 0) != H5T_FLOAT || H5Tget_member_class(type, 1) != H5T_FLOAT)
    return {};
  const Id first(must(H5Tget_member_type(type, 0)));
  const Id second(must(H5Tget_member_type(type, 1)));
  NumberFormat format =
      float_format(H5Tget_precision(*first) >= H5Tget_precision(*second) ? *first : *second);
  if (!format.converted && H5Tequal(*first, *second) > 0 && H5Tget_size(type) == 2 * H5Tget_size(*first)) {
    format.imaginary_first = H5Tget_member_offset(type, *real) != 0;
    format.memory_type = Id(must(H5Tcopy(type)));
  } else {
    format.memory_type = complex_type_like(type, *format.memory_type);
    format.converted = true;
  }
  format.complex = true;
  format.size *= 2;
  return format;
}

#if H5_VERSION_GE(2, 0, 0)
NumberFormat native_complex_format(hid_t type) {
  NumberFormat format = float_format(*Id(must(H5Tget_super(type))));
  format.memory_type = complex_type_like(type, *format.memory_type);
  format.complex = true;
  format.size *= 2;
  return format;
}
#endif

/// h5py stores booleans as an enumeration.
std::optional<NumberFormat> enumeration_format(hid_t type) {
  const Id base(must(H5Tget_super(type)));
  NumberFormat format = integer_format(*base, H5Tget_sign(*base) == H5T_SGN_2);
  if (!format.converted) format.memory_type = Id(must(H5Tcopy(type)));
  return format;
}

}  // namespace

Id complex_type_like(hid_t type, hid_t part) {
#if H5_VERSION_GE(2, 0, 0)
  if (H5Tget_class(type) == H5T_COMPLEX) return Id(must(H5Tcomplex_create(part)));
#endif
  // HDF5 matches members by name, and silently skips those that differ.
  const unsigned real = real_member(type).value_or(0);
  Id pair(must(H5Tcreate(H5T_COMPOUND, 2 * H5Tget_size(part))));
  must(H5Tinsert(*pair, member_name(type, real).c_str(), 0, part));
  must(H5Tinsert(*pair, member_name(type, 1 - real).c_str(), H5Tget_size(part), part));
  return pair;
}

std::optional<NumberFormat> number_format(hid_t type) {
  const H5T_class_t kind = H5Tget_class(type);
  if (kind == H5T_INTEGER) return integer_format(type, H5Tget_sign(type) == H5T_SGN_2);
  if (kind == H5T_FLOAT) return float_format(type);
  if (kind == H5T_COMPOUND) return compound_format(type);
#if H5_VERSION_GE(2, 0, 0)
  if (kind == H5T_COMPLEX) return native_complex_format(type);
#endif
  if (kind == H5T_ENUM) return enumeration_format(type);
  // PyTables stores booleans as a bit field.
  if (kind == H5T_BITFIELD && fills_its_bytes(type)) return integer_format(type, false);
  return {};
}

std::string type_name(hid_t type) {
  if (const auto format = number_format(type)) {
    if (format->complex) return fmt::format("complex{}", 2 * format->stored_bits);
    if (format->scalar == Scalar::bfloat16) return "bfloat16";
    if (format->stored_digits > 0) return fmt::format("float{}", format->stored_bits);
    return fmt::format("{}int{}", is_unsigned(format->scalar) ? "u" : "", format->stored_bits);
  }
  const H5T_class_t kind = H5Tget_class(type);
  if (kind != H5T_COMPOUND) return kind == H5T_STRING ? "string" : "non-numeric";
  std::vector<std::string> members(std::max(0, H5Tget_nmembers(type)));
  for (unsigned member = 0; member < members.size(); ++member) members[member] = member_name(type, member);
  return fmt::format("compound {{{:.60}}}", fmt::format("{}", fmt::join(members, ", ")));
}

}  // namespace bigfft::detail::hdf5
