#include "geometry/box.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include <bigfft/errors.hpp>

#include "support/text.hpp"

namespace bigfft::detail {

Index product(const Shape& shape) {
  return std::accumulate(shape.begin(), shape.end(), Index{1}, std::multiplies<>());
}

void check_shape(const Shape& shape, const char* what) {
  if (shape.empty() || shape.size() > max_rank) {
    throw InvalidArgument(fmt::format("the {} has {} axes; it needs 1 to {}", what, shape.size(), max_rank));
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

std::vector<int> checked_axes(const std::vector<int>& axes, const Shape& shape) {
  const int rank = static_cast<int>(shape.size());
  std::vector<int> result;
  for (const int given : axes) {
    if (given < -rank || given >= rank) {
      throw InvalidArgument(fmt::format("axis {} is out of range for the shape {}; use {} to {}", given,
                                        shape_text(shape), -rank, rank - 1));
    }
    const int axis = given < 0 ? given + rank : given;
    if (std::ranges::count(result, axis) != 0) {
      throw InvalidArgument(fmt::format("axis {} is named twice", axis));
    }
    result.push_back(axis);
  }
  for (int axis = 0; axes.empty() && axis < rank; ++axis) result.push_back(axis);
  if (result.size() > 3) {
    throw InvalidArgument(fmt::format("{} axes of the shape {} would be transformed; name at most 3",
                                      result.size(), shape_text(shape)));
  }
  return result;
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

bool contains(const Box& outer, const Box& inner) { return intersect(outer, inner).size() == inner.size(); }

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
