#include "formats/hdf5/stored_type.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <bit>

#include "support/text.hpp"

namespace bigfft::detail::formats::hdf5 {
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

/// HDF5 believes a damaged type, and then divides by zero or reads past the value.
bool is_sound(hid_t type) {
  const std::size_t bits = H5Tget_precision(type);
  const int offset = H5Tget_offset(type);
  return bits > 0 && offset >= 0 && bits + offset <= 8 * H5Tget_size(type);
}

bool fills_its_bytes(hid_t type) {
  const std::size_t size = H5Tget_size(type);
  return std::has_single_bit(size) && size <= 8 && H5Tget_precision(type) == 8 * size &&
         H5Tget_order(type) != H5T_ORDER_VAX;
}

StoredType as_stored(hid_t type, Scalar scalar) {
  return {{.scalar = scalar,
           .size = static_cast<Index>(H5Tget_size(type)),
           .byte_swapped = H5Tget_size(type) > 1 && H5Tget_order(type) != H5Tget_order(H5T_NATIVE_INT),
           .stored_bits = static_cast<int>(H5Tget_precision(type))},
          Id(must(H5Tcopy(type)))};
}

StoredType converted_to(hid_t native, Scalar scalar, std::size_t stored_bits) {
  StoredType format = as_stored(native, scalar);
  format.converted = true;
  format.stored_bits = static_cast<int>(stored_bits);
  return format;
}

StoredType integer_format(hid_t type, bool is_signed) {
  if (fills_its_bytes(type)) return as_stored(type, integer_scalar(H5Tget_size(type), is_signed));
  const std::size_t bits = H5Tget_precision(type);
  if (bits > 64) return converted_to(H5T_NATIVE_LDOUBLE, Scalar::extended, bits);
  return is_signed ? converted_to(H5T_NATIVE_INT64, Scalar::i64, bits)
                   : converted_to(H5T_NATIVE_UINT64, Scalar::u64, bits);
}

std::optional<StoredType> float_format(hid_t type) {
  std::size_t sign_at = 0, exponent_at = 0, exponent_bits = 0, mantissa_at = 0, mantissa_bits = 0;
  must(H5Tget_fields(type, &sign_at, &exponent_at, &exponent_bits, &mantissa_at, &mantissa_bits));
  const std::size_t end = std::max({sign_at + 1, exponent_at + exponent_bits, mantissa_at + mantissa_bits});
  if (exponent_bits == 0 || exponent_bits > 32 || mantissa_bits == 0 || end > 8 * H5Tget_size(type))
    return {};
  const auto* layout = std::ranges::find_if(float_layouts, [&](const FloatLayout& known) {
    return known.exponent_bits == exponent_bits && known.mantissa_bits == mantissa_bits;
  });
  const bool implied_digit = H5Tget_norm(type) == H5T_NORM_IMPLIED;
  const std::size_t bits = H5Tget_precision(type);
  const bool usual = layout != float_layouts.end() && fills_its_bytes(type) && implied_digit &&
                     mantissa_at == 0 && exponent_at == mantissa_bits &&
                     sign_at == exponent_at + exponent_bits && sign_at == bits - 1 &&
                     H5Tget_ebias(type) == (1U << (exponent_bits - 1)) - 1;
  StoredType format = usual        ? as_stored(type, layout->scalar)
                      : bits <= 64 ? converted_to(H5T_NATIVE_DOUBLE, Scalar::f64, bits)
                                   : converted_to(H5T_NATIVE_LDOUBLE, Scalar::extended, bits);
  format.stored_digits = static_cast<int>(mantissa_bits) + (implied_digit ? 1 : 0);
  return format;
}

std::optional<StoredType> real_format(hid_t type) {
  const H5T_class_t kind = H5Tget_class(type);
  if ((kind != H5T_INTEGER && kind != H5T_FLOAT) || !is_sound(type)) return {};
  if (kind == H5T_FLOAT) return float_format(type);
  return integer_format(type, H5Tget_sign(type) == H5T_SGN_2);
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

std::optional<StoredType> compound_format(hid_t type) {
  const std::optional<unsigned> real = real_member(type);
  if (!real) return {};
  const Id first(must(H5Tget_member_type(type, 0)));
  const Id second(must(H5Tget_member_type(type, 1)));
  std::optional<StoredType> one = real_format(*first);
  std::optional<StoredType> other = real_format(*second);
  if (!one || !other) return {};
  // Floats take the wider part's type. A double holds any other mixture.
  const bool alike = one->scalar == other->scalar || (one->stored_digits > 0 && other->stored_digits > 0);
  StoredType format = *std::move(one->stored_bits >= other->stored_bits ? one : other);
  if (!alike) format = *float_format(H5T_NATIVE_DOUBLE);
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
std::optional<StoredType> native_complex_format(hid_t type) {
  std::optional<StoredType> format = real_format(*Id(must(H5Tget_super(type))));
  if (!format) return {};
  format->memory_type = complex_type_like(type, *format->memory_type);
  format->complex = true;
  format->size *= 2;
  return format;
}
#endif

/// h5py stores booleans as an enumeration.
std::optional<StoredType> enumeration_format(hid_t type) {
  std::optional<StoredType> format = real_format(*Id(must(H5Tget_super(type))));
  if (!format) return {};
  if (!format->converted) format->memory_type = Id(must(H5Tcopy(type)));
  format->boolean = H5Tget_nmembers(type) == 2 && member_name(type, 0) == "FALSE";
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

std::optional<StoredType> stored_type(hid_t type) {
  const H5T_class_t kind = H5Tget_class(type);
  if (kind == H5T_COMPOUND) return compound_format(type);
#if H5_VERSION_GE(2, 0, 0)
  if (kind == H5T_COMPLEX) return native_complex_format(type);
#endif
  if (kind == H5T_ENUM) return enumeration_format(type);
  // PyTables stores booleans as a bit field.
  if (kind == H5T_BITFIELD && fills_its_bytes(type)) return integer_format(type, false);
  return real_format(type);
}

std::string type_name(hid_t type) {
  if (const auto format = stored_type(type)) return format->name();
  const H5T_class_t kind = H5Tget_class(type);
  if (kind != H5T_COMPOUND) return kind == H5T_STRING ? "string" : "non-numeric";
  std::vector<std::string> members(std::max(0, H5Tget_nmembers(type)));
  for (unsigned member = 0; member < members.size(); ++member) members[member] = member_name(type, member);
  return fmt::format("compound {{{:.60}}}", fmt::format("{}", fmt::join(members, ", ")));
}

}  // namespace bigfft::detail::formats::hdf5
