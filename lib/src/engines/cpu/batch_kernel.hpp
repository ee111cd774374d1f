#pragma once

#include <array>
#include <complex>
#include <cstdint>
#include <vector>

#include "job/job.hpp"

namespace bigfft::detail {

/// A batch is a cache line for each point, and lies on the stack.
constexpr Index most_batch_points = 1024;

/// The tables of a Cooley-Tukey FFT that works in place and leaves its results in digit-reversed order.
template <class Real>
struct BatchPlan {
  Index points = 1;                         ///< Complex ones: a real line is taken two values at a time.
  std::vector<int> radices{};               ///< Of each stage. There are at least two.
  std::vector<std::complex<Real>> roots{};  ///< Of unity, for the transform's length.
  std::vector<std::uint16_t> result_at{};   ///< For each place after the last stage.
  std::vector<std::uint16_t> place_of{};    ///< For each result, with a place more for a real line's last.
};

/// Where a batch's lines start, with one for each lane of a vector. Lines may repeat.
template <class Real>
struct BatchLines {
  static constexpr int count = cache_line / sizeof(std::complex<Real>);

  std::array<std::byte*, count> starts{};
  Index stride = 0;
  bool adjacent = false;  ///< They are complex, and each starts one value after the last.
  /// In place of the stride, for lines in several pieces: how far each value is from the start. Only for a
  /// complex transform without maps.
  const Index* offsets = nullptr;
};

/// Needs AVX2 and FMA. Reads all of `from` before it writes to `to`.
template <class Real>
void transform_batch(const BatchPlan<Real>& plan, const Transform& step, const BatchLines<Real>& from,
                     const BatchLines<Real>& to);

}  // namespace bigfft::detail
