#include "hdf5/packing.hpp"

#include <fmt/format.h>

#include <cmath>

#include "support/text.hpp"

namespace bigfft::detail::hdf5 {
namespace {

[[noreturn]] void refuse(const Dataset& dataset, const char* name, const char* expected) {
  throw InvalidArgument(
      fmt::format("the attribute {} of {} is not {}; correct or delete it", name, dataset.label(), expected));
}

double finite_attribute(const Dataset& dataset, const char* name, double absent) {
  if (!has_attribute(dataset, name)) return absent;
  const auto values = number_attribute(dataset, name);
  if (values.size() != 1 || !std::isfinite(static_cast<double>(values[0])))
    refuse(dataset, name, "one finite number");
  return static_cast<double>(values[0]);
}

Scalar signedness_applied(const Dataset& dataset) {
  const Scalar stored = dataset.format->scalar;
  if (!is_integer(stored) || !has_attribute(dataset, "_Unsigned")) return stored;
  const std::string word = lower_case(text_attribute(dataset, "_Unsigned"));
  const auto flag = number_attribute(dataset, "_Unsigned");
  if (word != "true" && word != "false" && flag.size() != 1) refuse(dataset, "_Unsigned", "true or false");
  const Scalar meant = integer_scalar(dataset.format->size, flag.empty() ? word == "false" : flag[0] == 0);
  if (meant != stored && dataset.format->converted)
    refuse(dataset, "_Unsigned", "usable with integers of this width");
  return meant;
}

/// A fill value is often saved as a double beside floats, where it was rounded.
long double rounded(long double value, int digits) {
  int exponent = 0;
  const long double fraction = std::frexp(value, &exponent);
  return std::ldexp(std::nearbyint(std::ldexp(fraction, digits)), exponent - digits);
}

std::optional<std::complex<long double>> stored_fill(const Dataset& dataset, Scalar scalar) {
  if (!has_attribute(dataset, "_FillValue")) return {};
  const auto fill = complex_attribute(dataset, "_FillValue");
  if (!fill) refuse(dataset, "_FillValue", "one number");
  const NumberFormat& format = *dataset.format;
  if (!std::isfinite(fill->real()) || (!format.complex && fill->imag() != 0)) return {};
  if (const int digits = format.stored_digits; digits > 0) {
    return std::complex(rounded(fill->real(), digits), rounded(fill->imag(), digits));
  }
  const long double span = std::ldexp(1.0L, format.stored_bits);
  const long double lowest = is_unsigned(scalar) ? 0 : -span / 2;
  long double value = fill->real();
  // Under `_Unsigned`, it may be written with either signedness.
  if (scalar != format.scalar && value < lowest && value >= -span / 2) value += span;
  if (scalar != format.scalar && value >= lowest + span && value < span) value -= span;
  if (value != std::floor(value) || value < lowest || value >= lowest + span) return {};
  return value;
}

}  // namespace

Packing read_packing(const Dataset& dataset) {
  const Scalar scalar = signedness_applied(dataset);
  return {.scalar = scalar,
          .scale = finite_attribute(dataset, "scale_factor", 1),
          .offset = finite_attribute(dataset, "add_offset", 0),
          .fill = stored_fill(dataset, scalar)};
}

}  // namespace bigfft::detail::hdf5
