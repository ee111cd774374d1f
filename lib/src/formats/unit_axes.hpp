#pragma once

#include <bigfft/types.hpp>

// Two shapes that differ only by axes of length 1 describe the same memory.
namespace bigfft::detail::formats {

inline Shape without_unit_axes(Shape shape) {
  std::erase(shape, 1);
  return shape;
}

/// Carries a value for each axis of `from` over to `to`, which differs only by axes of length 1.
inline Shape carry_over(const Shape& values, const Shape& from, const Shape& to, Index for_unit_axes) {
  if (from == to) return values;
  Shape result(to.size(), for_unit_axes);
  std::size_t next = 0;
  for (std::size_t axis = 0; axis < from.size(); ++axis) {
    if (from[axis] == 1) continue;
    while (to[next] == 1) ++next;
    result[next++] = values[axis];
  }
  return result;
}

inline Box carry_over(const Box& box, const Shape& from, const Shape& to) {
  return {carry_over(box.begin, from, to, 0), carry_over(box.end, from, to, 1)};
}

}  // namespace bigfft::detail::formats
