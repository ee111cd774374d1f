#pragma once

#include <random>

#include "support/tensor.hpp"

namespace bigfft::test {

/// Draws test cases. A seed gives the same ones with every standard library.
class Random {
 public:
  explicit Random(std::uint64_t seed) : engine_(seed) {}

  /// Both ends are included.
  Index between(Index low, Index high) { return low + static_cast<Index>(engine_() % (high - low + 1)); }
  double real(double low, double high) {
    return low + (high - low) * static_cast<double>(engine_()) * 0x1p-64;
  }
  bool one_in(Index times) { return between(1, times) == 1; }
  template <class T>
  T pick(std::initializer_list<T> choices) {
    return choices.begin()[between(0, std::ssize(choices) - 1)];
  }
  /// Every order of magnitude is as likely as any other.
  Index log_between(Index low, Index high);
  std::vector<int> permutation(std::size_t size);

  /// Values that `type` holds exactly.
  Tensor tensor(const Shape& shape, Type type);
  /// Any order of the axes in memory, with gaps and reversals; or empty, for a dense array.
  Shape strides(const Shape& shape);
  /// Dense, with up to about `elements` elements and any spacing.
  Field field(Index elements);
  /// Dense and out of place, with up to about `elements` elements, and sometimes resized.
  Problem problem(Index elements);
  Filter filter();

 private:
  std::mt19937_64 engine_;
};

/// For the message of a failed test.
std::string text(const Shape& shape);
std::string text(const Problem& problem);
std::string text(const Field& field);

}  // namespace bigfft::test
