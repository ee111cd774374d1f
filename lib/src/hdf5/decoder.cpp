#include "hdf5/decoder.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>

#include "support/numbers.hpp"

// The loops over a block have no branches, so that the compiler vectorises them. Only a block that turns out
// to hold a bad value is looked at value by value.
namespace bigfft::detail::hdf5 {
namespace {

/// Numbers at a time: few enough to stay in the first-level cache between the loops.
constexpr Index block = 1024;

struct Float16 {
  std::uint16_t bits;
};
struct BFloat16 {
  std::uint16_t bits;
};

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

template <class Real>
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

}  // namespace

Decoder::Decoder(const NumberFormat& format, const Packing& packing, Type type, std::optional<double> missing)
    : packing_(packing),
      missing_(missing),
      parts_(format.complex ? 2 : 1),
      widens_(is_complex(type) && !format.complex),
      byte_swapped_(format.byte_swapped),
      imaginary_first_(format.imaginary_first),
      verbatim_(packing.scalar == (is_double(type) ? Scalar::f64 : Scalar::f32) && !packing.rescales() &&
                !widens_ && !byte_swapped_ && !imaginary_first_),
      decode_(with_scalar(packing.scalar, [type]<class Stored>(Stored) {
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

template <class Stored, class Real>
std::optional<BadValue> Decoder::repair(const std::byte* stored, Index count, Real* values) const {
  using Kind = BadValue::Kind;
  const bool complex = parts_ == 2;
  const auto fill_real = static_cast<Loaded<Stored>>(packing_.fill ? packing_.fill->real() : 0);
  const auto fill_imaginary = static_cast<Loaded<Stored>>(packing_.fill ? packing_.fill->imag() : 0);
  for (Index i = 0; i < count; ++i) {
    Real* value = values + i * parts_;
    const auto real = load<Stored>(stored, i * parts_);
    const auto imaginary = complex ? load<Stored>(stored, 2 * i + 1) : Loaded<Stored>{};
    const bool is_fill = packing_.fill && real == fill_real && imaginary == fill_imaginary;
    if (!is_fill && std::isfinite(value[0]) && std::isfinite(value[parts_ - 1])) continue;
    const Kind kind = is_fill                                     ? Kind::fill
                      : std::isnan(real) || std::isnan(imaginary) ? Kind::not_a_number
                      : std::isinf(real) || std::isinf(imaginary) ? Kind::infinite
                                                                  : Kind::overflow;
    if (kind == Kind::overflow || !missing_) return BadValue{kind, i};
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
  const auto fill = static_cast<Loaded<Stored>>(packing_.fill ? packing_.fill->real() : 0);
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
    if ((!surely_finite && !all_finite(values, numbers)) ||
        (packing_.fill && any_equals<Stored>(stored, numbers, fill))) {
      if (const auto bad = repair<Stored>(stored, count, values))
        return BadValue{bad->kind, done + bad->position};
    }
    if (!writes_directly) scatter(values, count, to, row.to_stride);
  }
  return {};
}

}  // namespace bigfft::detail::hdf5
