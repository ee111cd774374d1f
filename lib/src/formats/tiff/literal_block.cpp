#include "formats/tiff/literal_block.hpp"

#include <endian.h>
#include <libdeflate.h>

#include <cstring>
#include <queue>
#include <vector>

namespace bigfft::detail::formats::tiff {
namespace {

constexpr int longest_code = 14;

class BitWriter {
 public:
  explicit BitWriter(std::byte* to) : next_(to) {}

  /// Up to 56 bits between flushes.
  void put(std::uint64_t bits, int count) {
    pending_ |= bits << filled_;
    filled_ += count;
  }
  void flush() {
    const std::uint64_t stored = htole64(pending_);
    std::memcpy(next_, &stored, sizeof stored);
    next_ += filled_ >> 3;
    pending_ >>= filled_ & ~7;
    filled_ &= 7;
  }
  void write(std::uint64_t bits, int count) {
    put(bits, count);
    flush();
  }

 private:
  std::byte* next_;
  std::uint64_t pending_ = 0;
  int filled_ = 0;
};

/// Codes go into the stream from their highest bit.
std::uint16_t reversed(unsigned code, int length) {
  unsigned result = 0;
  for (int bit = 0; bit < length; ++bit) result = result << 1 | (code >> bit & 1);
  return static_cast<std::uint16_t>(result);
}

}  // namespace

LiteralBlock::LiteralBlock(std::span<const std::byte> values) : values_(values) {
  // Four tables, so that equal neighbours do not wait for each other.
  std::array<std::array<std::uint32_t, symbols>, 4> tables{};
  std::size_t i = 0;
  for (; i + 4 <= values.size(); i += 4) {
    for (std::size_t way = 0; way < 4; ++way) ++tables[way][std::to_integer<int>(values[i + way])];
  }
  for (; i < values.size(); ++i) ++tables[0][std::to_integer<int>(values[i])];
  tables[0].back() = 1;
  const auto count = [&](int symbol) {
    return Index{tables[0][symbol]} + tables[1][symbol] + tables[2][symbol] + tables[3][symbol];
  };

  // A code of 15 bits would need a total of 1597 times the least weight, a Fibonacci number.
  const Index least_weight = std::ssize(values) / 1024 + 1;
  using Node = std::pair<Index, int>;
  std::priority_queue<Node, std::vector<Node>, std::greater<>> lightest;
  for (int symbol = 0; symbol < symbols; ++symbol)
    lightest.emplace(std::max(count(symbol), least_weight), symbol);
  constexpr int root = 2 * symbols - 2;
  std::array<int, root> parents{};
  for (int node = symbols; node <= root; ++node) {
    Index weight = 0;
    for (int child = 0; child < 2; ++child, lightest.pop()) {
      weight += lightest.top().first;
      parents[lightest.top().second] = node;
    }
    lightest.emplace(weight, node);
  }

  Index bits = 17 + 19 * 3 + (symbols + 1) * 4;
  for (int symbol = 0; symbol < symbols; ++symbol) {
    for (int node = symbol; node != root; node = parents[node]) ++lengths_[symbol];
    bits += count(symbol) * lengths_[symbol];
    commonest_ = std::max(commonest_, count(symbol));
  }
  bytes_ = 2 + ceil_div(bits, 8) + 4;
}

void LiteralBlock::write(std::byte* to) const {
  std::array<std::uint16_t, symbols> codes{};
  unsigned next = 0;
  for (int length = 1; length <= longest_code; ++length, next <<= 1) {
    for (int symbol = 0; symbol < symbols; ++symbol) {
      if (lengths_[symbol] == length) codes[symbol] = reversed(next++, length);
    }
  }

  BitWriter stream(to);
  stream.write(0x0178, 16);  // Deflate, with a window of 32 KiB, at the fastest level.
  stream.write(0b101, 3);    // The last block, with codes of its own.
  stream.write(0, 10);       // No length symbols, and one distance symbol.
  // Of the 19 symbols that give the codes' lengths, the three for repeats are unused and the others take 4
  // bits.
  stream.write(19 - 4, 4);
  for (int symbol = 0; symbol < 19; ++symbol) stream.write(symbol < 3 ? 0 : 4, 3);
  for (const int length : lengths_) stream.write(reversed(length, 4), 4);
  stream.write(0, 4);

  const std::array<std::uint8_t, symbols> lengths = lengths_;
  const std::span<const std::byte> values = values_;
  const auto put = [&](std::byte value) {
    stream.put(codes[std::to_integer<int>(value)], lengths[std::to_integer<int>(value)]);
  };
  std::size_t i = 0;
  for (; i + 4 <= values.size(); i += 4, stream.flush()) {
    for (std::size_t way = 0; way < 4; ++way) put(values[i + way]);
  }
  for (; i < values.size(); ++i) put(values[i]);
  stream.write(codes.back(), lengths.back());

  const std::uint32_t checksum = htobe32(libdeflate_adler32(1, values.data(), values.size()));
  std::memcpy(to + bytes_ - sizeof checksum, &checksum, sizeof checksum);
}

}  // namespace bigfft::detail::formats::tiff
