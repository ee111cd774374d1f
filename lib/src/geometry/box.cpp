#include "geometry/box.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include <bigfft/errors.hpp>

#include "support/text.hpp"

namespace bigfft::detail {

std::vector<int> listed(AxisSet axes) {
  std::vector<int> list;
  for (int axis = 0; axis < max_job_rank; ++axis) {
    if (has(axes, axis)) list.push_back(axis);
  }
  return list;
}

std::vector<int> inverse_order(const std::vector<int>& order) {
  std::vector<int> inverse(order.size());
  for (int i = 0; i < std::ssize(order); ++i) inverse[order[i]] = i;
  return inverse;
}

Index product(const Shape& shape) {
  return std::accumulate(shape.begin(), shape.end(), Index{1}, std::multiplies<>());
}

void check_shape(const Shape& shape, const char* what, int most_axes) {
  if (shape.empty() || std::ssize(shape) > most_axes) {
    throw InvalidArgument(fmt::format("the {} has {} axes; it needs 1 to {}", what, shape.size(), most_axes));
  }
  Index elements = 1;
  for (const Index length : shape) {
    if (length < 1) {
      throw InvalidArgument(
          fmt::format("the {} {} has no elements; every length must be 1 or more", what, shape_text(shape)));
    }
    if (length > max_elements / elements) {
      throw InvalidArgument(
          fmt::format("the {} {} is past the limit of 2^50 elements", what, shape_text(shape)));
    }
    elements *= length;
  }
}

int checked_axis(int axis, const Shape& shape) {
  const int rank = static_cast<int>(shape.size());
  if (axis < -rank || axis >= rank) {
    throw InvalidArgument(fmt::format("axis {} is out of range for the shape {}; use {} to {}", axis,
                                      shape_text(shape), -rank, rank - 1));
  }
  return axis < 0 ? axis + rank : axis;
}

std::vector<int> checked_axes(const std::vector<int>& axes, const Shape& shape) {
  std::vector<int> result;
  for (const int given : axes) {
    const int axis = checked_axis(given, shape);
    if (std::ranges::count(result, axis) != 0) {
      throw InvalidArgument(fmt::format("axis {} is named twice", axis));
    }
    result.push_back(axis);
  }
  for (int axis = 0; axes.empty() && axis < std::ssize(shape); ++axis) result.push_back(axis);
  if (result.size() > 3) {
    throw InvalidArgument(fmt::format("{} axes of the shape {} would be transformed; name at most 3",
                                      result.size(), shape_text(shape)));
  }
  return result;
}

Shape bounding(Shape a, const Shape& b) {
  std::ranges::transform(a, b, a.begin(), std::ranges::max);
  return a;
}

Box box_of(const Shape& shape) { return {Shape(shape.size(), 0), shape}; }

Box box_at(const Shape& origin, const Shape& shape) {
  Box box{origin, origin};
  for (std::size_t axis = 0; axis < shape.size(); ++axis) box.end[axis] += shape[axis];
  return box;
}

Box intersect(const Box& a, const Box& b) {
  Box result = a;
  for (std::size_t axis = 0; axis < a.begin.size(); ++axis) {
    result.begin[axis] = std::max(a.begin[axis], b.begin[axis]);
    result.end[axis] = std::max(result.begin[axis], std::min(a.end[axis], b.end[axis]));
  }
  return result;
}

bool contains(const Box& outer, const Box& inner) {
  for (std::size_t axis = 0; axis < inner.begin.size(); ++axis) {
    if (inner.begin[axis] < outer.begin[axis] || inner.end[axis] > outer.end[axis]) return inner.size() == 0;
  }
  return true;
}

Box with_range(Box box, int axis, Index begin, Index end) {
  box.begin[axis] = begin;
  box.end[axis] = end;
  return box;
}

Box slab_of(const Box& box, int axis, int part, int parts, Index grain) {
  const Index grains = ceil_div(box.extent(axis), grain);
  const auto edge = [&](Index before) {
    const Index taken = before * (grains / parts) + std::min(before, grains % parts);
    return std::min(box.end[axis], box.begin[axis] + taken * grain);
  };
  return with_range(box, axis, edge(part), edge(part + 1));
}

Shape run_shape(const Shape& shape, Index elements) {
  Shape run(shape.size());
  for (auto axis = shape.size(); axis-- > 0;) {
    run[axis] = std::max<Index>(1, std::min(elements, shape[axis]));
    elements /= std::max<Index>(1, shape[axis]);
  }
  return run;
}

Tiling::Tiling(Box box, Shape tile) : box_(std::move(box)), tile_(std::move(tile)) {
  for (std::size_t axis = 0; axis < tile_.size(); ++axis) count_ *= ceil_div(box_.extent(axis), tile_[axis]);
}

Box Tiling::operator[](Index index) const {
  Box tile = box_;
  for (auto axis = tile_.size(); axis-- > 0;) {
    const Index along = ceil_div(box_.extent(axis), tile_[axis]);
    tile.begin[axis] += index % along * tile_[axis];
    tile.end[axis] = std::min(box_.end[axis], tile.begin[axis] + tile_[axis]);
    index /= along;
  }
  return tile;
}

}  // namespace bigfft::detail
