#include "formats/packing.hpp"

#include <fmt/format.h>

#include <array>

#include <bigfft/errors.hpp>

#include "formats/bytes.hpp"
#include "formats/stored_array.hpp"
#include "support/text.hpp"

namespace bigfft::detail::formats {
namespace {

constexpr std::size_t most_marks = 64;

[[noreturn]] void refuse_attribute(const StoredArray& array, const char* name, const char* expected) {
  throw InvalidArgument(
      fmt::format("the attribute {} of {} is not {}; correct or delete it", name, array.label(), expected));
}

double finite_attribute(const StoredArray& array, const char* name, double absent) {
  if (!array.attributes.contains(name)) return absent;
  const auto values = numbers_in(array.attributes, name);
  if (values.size() != 1 || !std::isfinite(static_cast<double>(values[0])))
    refuse_attribute(array, name, "one finite number");
  return static_cast<double>(values[0]);
}

Scalar signedness_applied(const StoredArray& array) {
  const NumberFormat& number = array.number;
  if (!is_integer(number.scalar) || !array.attributes.contains("_Unsigned")) return number.scalar;
  const std::string word = lower_case(std::string(trimmed(text_in(array.attributes, "_Unsigned"))));
  const auto flag = numbers_in(array.attributes, "_Unsigned");
  if (word != "true" && word != "false" && flag.size() != 1)
    refuse_attribute(array, "_Unsigned", "true or false");
  const Index bytes = number.complex ? number.size / 2 : number.size;
  const Scalar meant = integer_scalar(bytes, flag.empty() ? word == "false" : flag[0] == 0);
  if (meant != number.scalar && number.stored_bits != 8 * bytes)
    refuse_attribute(array, "_Unsigned", "usable with integers of this width");
  return meant;
}

/// What `value` becomes when it is stored, and then read as `scalar`. Nothing if it cannot be stored.
std::optional<long double> when_stored(long double value, const NumberFormat& number, Scalar scalar) {
  if (!std::isfinite(value)) return {};
  if (const int digits = number.stored_digits; digits > 0) {
    int exponent = 0;
    const long double fraction = std::frexp(value, &exponent);
    return std::ldexp(std::nearbyint(std::ldexp(fraction, digits)), exponent - digits);
  }
  const long double span = std::ldexp(1.0L, number.stored_bits);
  const long double lowest = is_unsigned(scalar) ? 0 : -span / 2;
  // Under `_Unsigned`, it may be written with either signedness.
  if (scalar != number.scalar && value < lowest && value >= -span / 2) value += span;
  if (scalar != number.scalar && value >= lowest + span && value < span) value -= span;
  if (value != std::floor(value) || value < lowest || value >= lowest + span) return {};
  return value;
}

/// Some files give the number as text, even with C's suffix: "-9999.f".
std::vector<long double> missing_values(const StoredArray& array) {
  std::vector<long double> marks = numbers_in(array.attributes, "missing_value");
  for (std::string_view text : texts_in(array.attributes, "missing_value")) {
    if (text.ends_with('f') && !to_number<long double>(text)) text.remove_suffix(1);
    if (const auto mark = to_number<long double>(text)) marks.push_back(*mark);
  }
  return marks;
}

/// The attribute's `count` numbers. Like the netCDF4 package, ignores those that the array's type cannot
/// hold: they are usually in unpacked units.
std::vector<long double> limits_in(const StoredArray& array, const char* name, std::size_t count,
                                   std::vector<std::string>& warnings) {
  if (!array.attributes.contains(name)) return {};
  std::vector<long double> limits = numbers_in(array.attributes, name);
  const auto is_storable = [&](long double limit) {
    return (std::isinf(limit) && array.number.stored_digits > 0) ||
           when_stored(limit, array.number, array.number.scalar) == limit;
  };
  if (limits.size() == count && std::ranges::all_of(limits, is_storable)) return limits;
  warnings.push_back(fmt::format("ignored the {} of {}, which is not {} of its type, {}", name, array.label(),
                                 count == 1 ? "a value" : "two values", array.number.name()));
  return {};
}

}  // namespace

void Packing::add_mark(const NumberFormat& number, std::complex<long double> value, const char* name) {
  // A mark is often saved as a double beside floats, where it was rounded.
  const auto real = when_stored(value.real(), number, scalar);
  const auto imaginary = when_stored(value.imag(), number, scalar);
  if (!real || !imaginary || (!number.complex && *imaginary != 0)) return;
  const std::complex stored(*real, *imaginary);
  if (std::ranges::count(marks, stored, &Mark::value) == 0) marks.push_back({stored, name});
}

Packing attribute_packing(const StoredArray& array) {
  Packing packing{.scalar = signedness_applied(array),
                  .scale = finite_attribute(array, "scale_factor", 1),
                  .offset = finite_attribute(array, "add_offset", 0)};
  if (const auto found = array.attributes.find("_FillValue"); found != array.attributes.end()) {
    const Attribute& fill = found->second;
    if (fill.numbers.size() != (fill.is_complex ? 2 : 1)) refuse_attribute(array, "_FillValue", "one number");
    packing.add_mark(array.number, {fill.numbers[0], fill.is_complex ? fill.numbers[1] : 0},
                     "its _FillValue");
  }
  return packing;
}

Packing cf_packing(const StoredArray& array, std::vector<std::string>& warnings) {
  Packing packing = attribute_packing(array);
  const NumberFormat& number = array.number;
  if (number.complex || number.boolean) return packing;

  const std::vector<long double> marks = missing_values(array);
  if (marks.size() > most_marks) refuse_attribute(array, "missing_value", "at most 64 numbers");
  if (marks.empty() && array.attributes.contains("missing_value"))
    warnings.push_back(fmt::format("ignored the missing_value of {}, which is not a number", array.label()));
  for (const long double mark : marks) packing.add_mark(number, mark, "its missing_value");

  std::vector<long double> lowest = limits_in(array, "valid_range", 2, warnings);
  std::vector<long double> highest = lowest;
  if (lowest.empty()) {
    lowest = limits_in(array, "valid_min", 1, warnings);
    highest = limits_in(array, "valid_max", 1, warnings);
  }
  if (!lowest.empty()) packing.lowest = when_stored(lowest.front(), number, packing.scalar);
  if (!highest.empty()) packing.highest = when_stored(highest.back(), number, packing.scalar);
  return packing;
}

Packing netcdf_packing(const StoredArray& array, std::vector<std::string>& warnings) {
  Packing packing = cf_packing(array, warnings);
  const NumberFormat& number = array.number;
  // Bytes have too few values to spare one.
  if (!array.attributes.contains("_FillValue") && number.size > 1 && !number.complex)
    packing.add_mark(number, default_fill(number.scalar), "netCDF's fill value for unwritten cells");
  return packing;
}

long double default_fill(Scalar scalar) {
  // In the order of `Scalar`.
  constexpr std::array<long double, 8> for_integers{-127,        255,        -32767,       65535,
                                                    -2147483647, 4294967295, -0x1p63L + 2, 0x1p64L - 2};
  return is_integer(scalar) ? for_integers.at(static_cast<std::size_t>(scalar)) : 0x1.ep122L;
}

void refuse_minc(const StoredArray& array) {
  const bool is_marked = array.name.starts_with("/minc-2.0/") || array.attributes.contains("signtype") ||
                         text_in(array.attributes, "varid").starts_with("MINC");
  if (!is_marked || !array.name.ends_with("/image")) return;
  throw InvalidArgument(fmt::format(
      "{} is a MINC image, whose scales and voxel size bigfft does not read; save its real values "
      "in another format, such as NPY from nibabel's get_fdata()",
      array.label()));
}

}  // namespace bigfft::detail::formats
