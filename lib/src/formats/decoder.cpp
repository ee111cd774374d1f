#include "formats/decoder.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <concepts>
#include <cstring>

#include "support/numbers.hpp"

// The loops over a block have no branches, so that the compiler vectorises them. Only a block that turns out
// to hold a bad value is looked at value by value.
namespace bigfft::detail::formats {
namespace {

/// Numbers at a time: few enough to stay in the first-level cache between the loops.
constexpr Index block = 1024;

template <class Number>
Number value_of(Number number) {
  return number;
}

float value_of(BFloat16 number) { return std::bit_cast<float>(std::uint32_t{number.bits} << 16); }

float value_of(Float16 number) {
  const std::int32_t magnitude = number.bits & 0x7fff;
  constexpr std::int32_t rebias = (127 - 15) << 23;
  const std::int32_t is_special = -static_cast<std::int32_t>(magnitude >= 0x7c00);
  const std::int32_t is_subnormal = -static_cast<std::int32_t>(magnitude < 0x400);
  const std::int32_t normal = (magnitude << 13) + rebias + (is_special & rebias);
  const auto subnormal = std::bit_cast<std::int32_t>(static_cast<float>(magnitude) * 0x1p-24F);
  return std::bit_cast<float>((is_subnormal & subnormal) | (~is_subnormal & normal) |
                              (number.bits & 0x8000) << 16);
}

template <class Stored>
auto load(const std::byte* numbers, Index i) {
  Stored number;
  std::memcpy(&number, numbers + i * sizeof(Stored), sizeof(Stored));
  return value_of(number);
}

template <class Stored>
using Loaded = decltype(load<Stored>(nullptr, 0));

std::uint16_t reversed(std::uint16_t word) { return __builtin_bswap16(word); }
std::uint32_t reversed(std::uint32_t word) { return __builtin_bswap32(word); }
std::uint64_t reversed(std::uint64_t word) { return __builtin_bswap64(word); }

template <class Word>
void reverse_bytes(std::byte* words, Index count) {
  for (Index i = 0; i < count; ++i) {
    const Word word = reversed(load<Word>(words, i));
    std::memcpy(words + i * sizeof(Word), &word, sizeof(Word));
  }
}

template <class Stored, class Real>
void convert(const std::byte* stored, Index count, Real* values, const Packing& packing, bool complex) {
  if (!packing.rescales()) {
    for (Index i = 0; i < count; ++i) values[i] = static_cast<Real>(load<Stored>(stored, i));
    return;
  }
  const double scale = packing.scale;
  const double offset = packing.offset;
  for (Index i = 0; i < count; ++i) values[i] = static_cast<Real>(load<Stored>(stored, i) * scale + offset);
  for (Index i = 1; complex && i < count; i += 2)
    values[i] = static_cast<Real>(load<Stored>(stored, i) * scale);
}

template <std::integral Integer>
bool all_finite(const Integer* /*values*/, Index /*count*/) {
  return true;
}

template <std::floating_point Real>
bool all_finite(const Real* values, Index count) {
  // Adding one to an exponent that is all ones carries into the sign bit.
  using Bits = std::conditional_t<sizeof(Real) == 4, std::uint32_t, std::uint64_t>;
  constexpr auto exponent = std::bit_cast<Bits>(std::numeric_limits<Real>::infinity());
  constexpr auto one = std::bit_cast<Bits>(std::numeric_limits<Real>::min());
  Bits carries = 0;
  for (Index i = 0; i < count; ++i) carries |= (std::bit_cast<Bits>(values[i]) & exponent) + one;
  return carries >> (8 * sizeof(Bits) - 1) == 0;
}

template <class Stored>
bool any_equals(const std::byte* stored, Index count, Loaded<Stored> wanted) {
  int found = 0;
  for (Index i = 0; i < count; ++i) found |= static_cast<int>(load<Stored>(stored, i) == wanted);
  return found != 0;
}

template <class Stored>
bool any_outside(const std::byte* stored, Index count, Loaded<Stored> lowest, Loaded<Stored> highest) {
  int found = 0;
  for (Index i = 0; i < count; ++i) {
    const auto number = load<Stored>(stored, i);
    found |= static_cast<int>(number < lowest) | static_cast<int>(number > highest);
  }
  return found != 0;
}

template <class Number>
std::pair<Number, Number> valid_range(const Packing& packing) {
  using Limits = std::numeric_limits<Number>;
  return {packing.lowest ? static_cast<Number>(*packing.lowest) : Limits::lowest(),
          packing.highest ? static_cast<Number>(*packing.highest) : Limits::max()};
}

}  // namespace

Decoder::Decoder(const NumberFormat& format, const Packing& packing, Type type, std::optional<double> missing)
    : packing_(packing),
      missing_(missing),
      parts_(format.complex ? 2 : 1),
      widens_(is_complex(type) && !format.complex),
      byte_swapped_(format.byte_swapped),
      imaginary_first_(format.imaginary_first),
      verbatim_(packing.scalar == number_of(type).scalar && !packing.rescales() && !widens_ &&
                !byte_swapped_ && !imaginary_first_),
      decode_(with_scalar(packing.scalar, [type]<class Stored>(Stored) {
        if constexpr (std::is_integral_v<Stored> && sizeof(Stored) <= 2) {
          if (is_integer(type)) return &Decoder::decode_as<Stored, Stored>;
        }
        return is_double(type) ? &Decoder::decode_as<Stored, double> : &Decoder::decode_as<Stored, float>;
      })) {}

/// Makes the stored values dense, with the machine's byte order and the real part first.
template <class Stored>
void Decoder::gather(const std::byte* from, Index stride, Index count, std::byte* to) const {
  constexpr Index size = sizeof(Stored);
  if (stride == parts_ * size && !imaginary_first_) {
    std::memcpy(to, from, count * stride);
  } else {
    for (Index part = 0; part < parts_; ++part) {
      const std::byte* first = from + (imaginary_first_ ? 1 - part : part) * size;
      for (Index i = 0; i < count; ++i)
        std::memcpy(to + (i * parts_ + part) * size, first + i * stride, size);
    }
  }
  if (!byte_swapped_) return;
  if (size == 2) reverse_bytes<std::uint16_t>(to, count * parts_);
  if (size == 4) reverse_bytes<std::uint32_t>(to, count * parts_);
  if (size == 8) reverse_bytes<std::uint64_t>(to, count * parts_);
}

template <class Stored>
bool Decoder::any_marked(const std::byte* stored, Index count) const {
  for (const Mark& mark : packing_.marks) {
    if (any_equals<Stored>(stored, count, static_cast<Loaded<Stored>>(mark.value.real()))) return true;
  }
  if (!packing_.lowest && !packing_.highest) return false;
  const auto [lowest, highest] = valid_range<Loaded<Stored>>(packing_);
  return any_outside<Stored>(stored, count, lowest, highest);
}

template <class Stored, class Real>
std::optional<BadValue> Decoder::repair(const std::byte* stored, Index count, Real* values) const {
  using Number = Loaded<Stored>;
  const bool complex = parts_ == 2;
  const std::pair<Number, Number> valid = valid_range<Number>(packing_);
  const auto why_missing = [&](Number real, Number imaginary) -> const char* {
    if (std::isnan(real) || std::isnan(imaginary)) return "NaN";
    if (std::isinf(real) || std::isinf(imaginary)) return "infinite";
    for (const Mark& mark : packing_.marks) {
      if (real == mark.value.real() && imaginary == mark.value.imag()) return mark.name;
    }
    return real < valid.first || real > valid.second ? "outside its valid range" : nullptr;
  };
  for (Index i = 0; i < count; ++i) {
    Real* value = values + i * parts_;
    const char* name =
        why_missing(load<Stored>(stored, i * parts_), complex ? load<Stored>(stored, 2 * i + 1) : Number{});
    if (name == nullptr && std::isfinite(value[0]) && std::isfinite(value[parts_ - 1])) continue;
    if (name == nullptr || !missing_) return BadValue{name, i};
    value[0] = static_cast<Real>(*missing_);
    if (complex) value[1] = 0;
  }
  return {};
}

template <class Real>
void Decoder::scatter(const Real* values, Index count, std::byte* to, Index stride) const {
  for (Index i = 0; i < count; ++i) {
    Real* value = reinterpret_cast<Real*>(to + i * stride);
    value[0] = values[i * parts_];
    if (parts_ == 2 || widens_) value[1] = widens_ ? 0 : values[2 * i + 1];
  }
}

template <class Stored, class Real>
std::optional<BadValue> Decoder::decode_as(const Row& row) const {
  const bool reads_directly =
      row.from_stride == parts_ * Index{sizeof(Stored)} && !byte_swapped_ && !imaginary_first_;
  const bool writes_directly = row.to_stride == parts_ * Index{sizeof(Real)};
  std::array<std::byte, block * sizeof(Stored)> gathered;
  std::array<Real, block> converted;
  const Index step = parts_ == 2 ? block / 2 : block;
  for (Index done = 0; done < row.count; done += step) {
    const Index count = std::min(step, row.count - done);
    const Index numbers = count * parts_;
    const std::byte* from = row.from + done * row.from_stride;
    std::byte* to = row.to + done * row.to_stride;
    const std::byte* stored = reads_directly ? from : gathered.data();
    Real* values = writes_directly ? reinterpret_cast<Real*>(to) : converted.data();

    if (!reads_directly) gather<Stored>(from, row.from_stride, count, gathered.data());
    if (from != to) convert<Stored>(stored, numbers, values, packing_, parts_ == 2);
    const bool surely_finite = std::is_integral_v<Stored> && !packing_.rescales();
    if ((!surely_finite && !all_finite(values, numbers)) || any_marked<Stored>(stored, numbers)) {
      if (const auto bad = repair<Stored>(stored, count, values))
        return BadValue{bad->name, done + bad->position};
    }
    if (!writes_directly) scatter(values, count, to, row.to_stride);
  }
  return {};
}

}  // namespace bigfft::detail::formats
