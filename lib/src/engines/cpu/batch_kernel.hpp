#pragma once

#include <array>
#include <complex>
#include <cstdint>
#include <vector>

#include "job/job.hpp"

namespace bigfft::detail {

/// A batch is two vectors for each point. Up to this many lie on the stack.
constexpr Index most_stack_points = 1125;
constexpr int most_batch_lines = 16;

/// The tables of a Cooley-Tukey FFT that works in place and leaves its results in digit-reversed order.
///
/// A real line is dealt out into parts, value by value. Two parts make one complex run, with zeros beside the
/// last of an odd number. The transforms of the runs are then combined into the line's half spectrum.
template <class Real>
struct BatchPlan {
  int parts = 1;               ///< Of a real line: 2 if its length is even, or else 3, 5, 7 or 9.
  Index run = 1;               ///< The length of each complex transform.
  Index points = 1;            ///< In all runs.
  std::vector<int> radices{};  ///< Of each stage. There are at least two.
  std::vector<std::complex<Real>> roots{};  ///< Of unity, for the line's length.
  std::vector<std::uint16_t> result_at{};   ///< For each place after the last stage.
  std::vector<std::uint16_t> place_of{};    ///< For each result, with a place more for an even line's last.
  std::vector<std::uint16_t> slot_of{};  ///< For each real value: twice its place, and 1 more if imaginary.
};

/// Where a batch's lines start, with one for each lane of a vector. Lines may repeat.
struct BatchLines {
  std::array<std::byte*, most_batch_lines> starts{};
  Index stride = 0;
  bool adjacent = false;  ///< They are complex, and each starts one value after the last.
  /// In place of the stride, for lines in several pieces: how far each value is from the start. Only for a
  /// complex transform without maps.
  const Index* offsets = nullptr;
};

/// Compiled once for each width of vector: 64 bytes for AVX-512, 32 for AVX2 and 16 for NEON. All give a line
/// the same bits. Reads all of `from` before it writes to `to`. A longer batch than the stack takes lies in
/// `buffer`.
template <int VectorBytes, class Real>
void transform_batch(const BatchPlan<Real>& plan, const Transform& step, const BatchLines& from,
                     const BatchLines& to, std::byte* buffer);

}  // namespace bigfft::detail
