#pragma once

#include <variant>

#include <bigfft/spectral.hpp>

#include "geometry/axis_map.hpp"
#include "geometry/box.hpp"
#include "schedule/frequency.hpp"

namespace bigfft::detail {

/// A 1D transform of every line along one axis: remap with `before`, transform, remap with `after`.
struct AxisStep {
  int axis = 0;
  Index length = 1;
  bool real = false;  ///< Forward from real values to length / 2 + 1 complex ones, or inverse to real ones.
  AxisMap before{};
  AxisMap after{};
};

/// Multiplies by a kernel, a second source of the same type that is padded and transformed like the data.
struct Product {
  Shape kernel_shape{};  ///< Global. Along an axis that is not transformed, 1 stands for every index.
};

using Middle = std::variant<std::monostate, Gain, Product, Operator, Binning>;

/// What happens to the data, in order: in a whole job, or in one pass of it. It holds no box, so the same
/// steps serve an array, a rank's share and a tile.
struct Steps {
  Type input_type = Type::complex64;
  std::vector<AxisStep> forward{};  ///< A real step comes first.
  Middle middle{};
  std::vector<FrequencyAxis> frequencies{};  ///< For the middle: one for each axis of the array.
  std::vector<AxisStep> inverse{};           ///< A real step comes last.
  double scale = 1;

  bool has_middle() const { return middle.index() != 0; }
  bool has_kernel() const { return std::holds_alternative<Product>(middle); }
  /// False if the result is sums, not an array.
  bool has_output() const { return !std::holds_alternative<Binning>(middle); }
  /// The doubles that the result takes if it is sums, else 0.
  Index sums() const;

  /// The transformed axes, ascending. A tile is whole along them.
  std::vector<int> axes() const;
  bool transforms(int axis) const;

  /// Narrows the steps to the corner of the input that they read, and returns its shape.
  Shape crop_input(Shape input);

  Type output_type() const;
  Box spectrum_box(Box input) const;
  Box output_box(const Box& input) const;
  Shape output_shape(const Shape& input) const { return output_box(box_of(input)).end; }

  /// The part of the kernel that goes with a box of the input, and the steps that make its spectrum.
  Box kernel_box(Box input) const;
  Steps kernel_steps() const;

  std::string describe() const;
};

}  // namespace bigfft::detail
