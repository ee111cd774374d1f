#pragma once

#include "formats/packing.hpp"

namespace bigfft::detail::formats {

/// A value that must not enter a transform.
struct BadValue {
  const char* name = nullptr;  ///< Completes "the value is". Null if it is too large for the working type.
  Index position = 0;          ///< In its row.
};

/// Values at a fixed distance in bytes, to turn into others.
struct Row {
  const std::byte* from = nullptr;
  Index from_stride = 0;
  std::byte* to = nullptr;
  Index to_stride = 0;
  Index count = 0;
};

/// Turns stored numbers into checked values of the working type, or only checks them if `type` is their own
/// integer.
class Decoder {
 public:
  /// `missing` replaces NaN, infinite and marked values.
  Decoder(const NumberFormat& format, const Packing& packing, Type type, std::optional<double> missing);

  /// Whether stored bytes are already values of the working type. A row may then be decoded in place.
  bool is_verbatim() const { return verbatim_; }
  /// Stops at the first bad value.
  std::optional<BadValue> decode(const Row& row) const { return (this->*decode_)(row); }

 private:
  template <class Stored, class Real>
  std::optional<BadValue> decode_as(const Row& row) const;
  template <class Stored>
  void gather(const std::byte* from, Index stride, Index count, std::byte* to) const;
  template <class Stored>
  bool any_marked(const std::byte* stored, Index count) const;
  template <class Stored, class Real>
  std::optional<BadValue> repair(const std::byte* stored, Index count, Real* values) const;
  template <class Real>
  void scatter(const Real* values, Index count, std::byte* to, Index stride) const;

  Packing packing_;
  std::optional<double> missing_;
  Index parts_;  ///< Numbers in a stored value.
  bool widens_;  ///< From real to complex.
  bool byte_swapped_;
  bool imaginary_first_;
  bool verbatim_;
  std::optional<BadValue> (Decoder::*decode_)(const Row&) const;
};

}  // namespace bigfft::detail::formats
