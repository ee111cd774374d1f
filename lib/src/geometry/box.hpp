#pragma once

#include <bigfft/types.hpp>

#include "support/numbers.hpp"

namespace bigfft::detail {

/// Bit a stands for axis a.
using AxisSet = std::uint32_t;
constexpr AxisSet only(int axis) { return AxisSet{1} << axis; }
constexpr bool has(AxisSet axes, int axis) { return (axes & only(axis)) != 0; }
constexpr bool includes(AxisSet outer, AxisSet inner) { return (inner & ~outer) == 0; }
/// Ascending.
std::vector<int> listed(AxisSet axes);

template <class T>
std::vector<T> picked(const std::vector<T>& values, const std::vector<int>& order) {
  std::vector<T> result;
  result.reserve(values.size());
  for (std::size_t i = 0; i < values.size(); ++i) result.push_back(values[order[i]]);
  return result;
}

/// What `picked` needs to undo `order`.
std::vector<int> inverse_order(const std::vector<int>& order);

Index product(const Shape& shape);
/// Throws InvalidArgument unless the shape has 1 to `most_axes` axes and 1 to max_elements elements.
void check_shape(const Shape& shape, const char* what = "shape", int most_axes = max_rank);
/// Makes a negative axis count from the end. Throws InvalidArgument if it is out of range.
int checked_axis(int axis, const Shape& shape);
/// Makes negative axes count from the end and keeps the order; empty means all. Throws InvalidArgument
/// for an axis out of range or repeated, and for more than three.
std::vector<int> checked_axes(const std::vector<int>& axes, const Shape& shape);

/// The smallest shape that holds both.
Shape bounding(Shape a, const Shape& b);

Box box_of(const Shape& shape);
Box box_at(const Shape& origin, const Shape& shape);
/// Has size 0 if they do not meet.
Box intersect(const Box& a, const Box& b);
bool contains(const Box& outer, const Box& inner);
/// `box` with its range along one axis replaced.
Box with_range(Box box, int axis, Index begin, Index end);
/// `box` behind a new first axis.
inline Box stacked(Box box, Index begin, Index end) {
  box.begin.insert(box.begin.begin(), begin);
  box.end.insert(box.end.begin(), end);
  return box;
}
/// Part `part` of `box`, cut along `axis` at multiples of `grain` as evenly as it can be.
Box slab_of(const Box& box, int axis, int part, int parts, Index grain = 1);

/// The largest shape of at most `elements` (and at least one) that is a single run of `shape` in C order.
Shape run_shape(const Shape& shape, Index elements);

/// A box cut into tiles, numbered in C order. The last tile along each axis may be short.
class Tiling {
 public:
  Tiling(Box box, Shape tile);
  Index count() const { return count_; }
  Box operator[](Index index) const;

 private:
  Box box_;
  Shape tile_;
  Index count_ = 1;
};

}  // namespace bigfft::detail
