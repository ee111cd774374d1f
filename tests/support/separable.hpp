#pragma once

#include <array>
#include <limits>

#include "support/tensor.hpp"

namespace bigfft::test {

/// An array of any size that is the sum of two outer products of lines. The same holds for its spectrum, so
/// direct sums along a few lines give the right answer for every one of billions of elements.
class Separable {
 public:
  using Line = std::vector<Complex>;
  using Lines = std::vector<Line>;
  /// Lines hold small odd integers, so single precision holds the array exactly. The elements of
  /// three-dimensional `counts` fit 16 unsigned bits.
  enum class Values { complex, real, counts };
  static constexpr Index all = std::numeric_limits<Index>::max();

  Separable(const Shape& shape, Values values, std::uint64_t seed = 0);
  Separable(const Shape& shape, Type type, std::uint64_t seed = 0);
  /// From a real line for each axis, for one outer product or both.
  static Separable real(const Lines& first, const Lines& second = {});

  /// The unnormalised forward transform, halved along the last axis listed if the array is real. Only about
  /// `samples` indices, spread along each transformed axis, are computed and known.
  Separable spectrum(const std::vector<int>& axes = {}, Index samples = all) const;
  /// Applies one linear map to the lines of every axis.
  Separable mapped(const std::function<Line(const Line&)>& map) const;
  /// The same array, with only about `samples` indices known along each axis.
  Separable sampled(Index samples) const;

  Shape shape() const;
  /// The known indices along an axis, ascending.
  const Shape& known(int axis) const { return axes_[axis].known; }
  Complex operator[](const Shape& index) const;

  /// Writes a box, by default the whole array, densely. Every index must be known.
  void fill(void* array, Type type, const std::optional<Box>& box = {}) const;
  /// The relative L2 error over the known elements of a box; 0 if it has none.
  double error(const void* array, Type type, const std::optional<Box>& box = {}, Shape strides = {}) const;

 private:
  static constexpr int terms = 2;
  using Factors = std::array<Complex, terms>;
  struct Axis {
    std::vector<Factors> factors;
    Shape known;
  };

  /// Calls visit(offset, value) for the known elements of a box, on all cores, and adds up what it returns.
  template <class Visit>
  Complex sum_over(const Box& box, const Shape& strides, Visit visit) const;
  static Factors direct_sum(const std::vector<Factors>& line, Index mode);

  std::vector<Axis> axes_;
  bool real_;
};

}  // namespace bigfft::test
