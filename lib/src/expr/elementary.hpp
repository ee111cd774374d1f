#pragma once

#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <numbers>

// Functions without branches or calls, so that a loop over them is vectorised. Each is right to about two
// units in the last place within its stated range.
namespace bigfft::detail::expr::elementary {

/// Adding this rounds a number to a whole one, and leaves that in the low bits.
constexpr double rounder = 0x1.8p52;
/// The first part's multiples are exact.
constexpr double ln2_high = 0x1.62e42feep-1;
constexpr double ln2_low = 0x1.a39ef35793c76p-33;

/// Two terms at a time, which halves the chain of operations that wait for each other.
template <std::size_t count>
inline double polynomial(double x, const std::array<double, count>& coefficients) {
  static_assert(count % 2 == 0);
  double sum = coefficients[count - 2] + x * coefficients[count - 1];
#pragma GCC unroll 8
  for (std::size_t i = 4; i <= count; i += 2)
    sum = sum * (x * x) + (coefficients[count - i] + x * coefficients[count - i + 1]);
  return sum;
}

/// 1 / first!, 1 / (first + step)! and so on.
template <std::size_t count>
constexpr std::array<double, count> inverse_factorials(int first, int step) {
  std::array<double, count> list{};
  for (std::size_t i = 0; i < count; ++i) {
    double factorial = 1;
    for (int n = 2; n <= first + step * static_cast<int>(i); ++n) factorial *= n;
    list[i] = 1 / factorial;
  }
  return list;
}

/// For any x.
inline double exp(double x) {
  constexpr auto series = inverse_factorials<12>(2, 1);
  x = x < -750 ? -750 : x;
  x = x > 710 ? 710 : x;
  const double twos = x * std::numbers::log2e + rounder - rounder;
  const double rest = x - twos * ln2_high - twos * ln2_low;
  const auto two_to = [](double n) {
    return std::bit_cast<double>(std::bit_cast<std::uint64_t>(n + (rounder + 1023)) << 52);
  };
  // In two factors, since one could overflow. Results that would vanish take no subnormal step.
  const double half = twos * 0.5 + rounder - rounder;
  const double scale = x < -746 ? 0 : two_to(half);
  return (1 + (rest + rest * rest * polynomial(rest, series))) * scale * two_to(twos - half);
}

inline bool suits_log(double x) { return static_cast<bool>(int{x >= 0x1p-1022} & int{x < HUGE_VAL}); }

inline double log(double x) {
  constexpr std::array series{2.0 / 3,  2.0 / 5,  2.0 / 7,  2.0 / 9,  2.0 / 11,
                              2.0 / 13, 2.0 / 15, 2.0 / 17, 2.0 / 19, 2.0 / 21};
  constexpr auto one = std::bit_cast<std::uint64_t>(1.0);
  constexpr auto least = std::bit_cast<std::uint64_t>(std::numbers::sqrt2 / 2);
  // x = (1 + f) 2^twos, where 1 + f is within a factor of sqrt(2) of 1.
  const auto bits = std::bit_cast<std::uint64_t>(x);
  const std::uint64_t exponent = (bits + (one - least)) >> 52;
  const double twos =
      std::bit_cast<double>(exponent + std::bit_cast<std::uint64_t>(rounder)) - (rounder + 1023);
  const double f = std::bit_cast<double>(bits - (exponent << 52) + one) - 1;
  const double s = f / (2 + f);
  return twos * ln2_high + (f - (s * (f - s * s * polynomial(s * s, series)) - twos * ln2_low));
}

inline bool suits_sine(double x) { return std::fabs(x) < 1e6; }

/// sin(x + quarters pi / 2)
inline double sine(double x, std::uint64_t quarters) {
  constexpr auto odd_series = inverse_factorials<8>(3, 2);
  constexpr auto even_series = inverse_factorials<8>(2, 2);
  const double shifted = x * (2 * std::numbers::inv_pi) + rounder;
  const double turns = shifted - rounder;
  // The three parts add up to pi / 2, and the multiples of the first two are exact.
  const double rest = x - turns * 0x1.921fb544p0 - turns * 0x1.0b4611a6p-34 - turns * 0x1.3198a2e037073p-69;
  const double square = -rest * rest;
  const auto odd = std::bit_cast<std::uint64_t>(rest + rest * square * polynomial(square, odd_series));
  const auto even = std::bit_cast<std::uint64_t>(1 + square * polynomial(square, even_series));
  quarters += std::bit_cast<std::uint64_t>(shifted);
  const std::uint64_t takes_odd = (quarters & 1) - 1;
  return std::bit_cast<double>(((odd & takes_odd) | (even & ~takes_odd)) ^ (quarters >> 1 << 63));
}

/// Philox 4x32 with ten rounds (Salmon and others, 2011).
inline std::array<std::uint32_t, 4> philox(std::uint64_t counter, std::uint64_t key) {
  const auto low = [](std::uint64_t bits) { return static_cast<std::uint32_t>(bits); };
  const auto high = [](std::uint64_t bits) { return static_cast<std::uint32_t>(bits >> 32); };
  std::uint32_t a = low(counter);
  std::uint32_t b = high(counter);
  std::uint32_t c = 0;
  std::uint32_t d = 0;
#pragma GCC unroll 10
  for (std::uint32_t round = 0; round < 10; ++round) {
    const std::uint64_t first = std::uint64_t{a} * 0xd2511f53;
    const std::uint64_t second = std::uint64_t{c} * 0xcd9e8d57;
    a = high(second) ^ b ^ (low(key) + round * 0x9e3779b9);
    b = low(second);
    c = high(first) ^ d ^ (high(key) + round * 0xbb67ae85);
    d = low(first);
  }
  return {a, b, c, d};
}

/// Box and Muller's normal value from Philox's bits. The key is the seed's own bits.
inline double noise(double counter, double seed) {
  const auto words = philox(std::bit_cast<std::uint64_t>(counter + 0x1p52) << 12 >> 12,
                            std::bit_cast<std::uint64_t>(seed + 0.0));
  const auto from_1_to_2 = [](std::uint64_t high, std::uint64_t low) {
    return std::bit_cast<double>(std::bit_cast<std::uint64_t>(1.0) | high << 20 | low >> 12);
  };
  return std::sqrt(-2 * log(2 - from_1_to_2(words[0], words[1]))) *
         sine(2 * std::numbers::pi * (from_1_to_2(words[2], words[3]) - 1), 1);
}

}  // namespace bigfft::detail::expr::elementary
