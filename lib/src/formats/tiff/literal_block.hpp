#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "support/numbers.hpp"

namespace bigfft::detail::formats::tiff {

/// A zlib stream (RFC 1950 and 1951) of one Huffman block without matches. Computed floats have next to none,
/// and libdeflate spends most of its time in the search for them.
class LiteralBlock {
 public:
  explicit LiteralBlock(std::span<const std::byte> values);

  Index bytes() const { return bytes_; }
  /// How often the commonest byte comes.
  Index commonest() const { return commonest_; }
  /// `to` needs room for 8 more than `bytes()`.
  void write(std::byte* to) const;

 private:
  /// The bytes, and the end of the block.
  static constexpr int symbols = 257;

  std::span<const std::byte> values_;
  std::array<std::uint8_t, symbols> lengths_{};
  Index bytes_ = 0;
  Index commonest_ = 0;
};

}  // namespace bigfft::detail::formats::tiff
