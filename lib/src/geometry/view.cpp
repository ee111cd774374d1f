#include "geometry/view.hpp"

#include <algorithm>

namespace bigfft::detail {

std::byte* View::at(const Shape& index) const {
  Index offset = 0;
  for (std::size_t axis = 0; axis < index.size(); ++axis) {
    offset += (index[axis] - box.begin[axis]) * strides[axis];
  }
  return data + offset;
}

bool View::is_dense() const { return same_layout(*this, dense_view(data, type, box)); }

View real_parts(View view) {
  if (!is_complex(view.type)) return view;
  view.type = real_of(view.type);
  view.box.begin.push_back(0);
  view.box.end.push_back(2);
  view.strides.push_back(size_of(view.type));
  return view;
}

bool same_layout(const View& a, const View& b) {
  if (a.type != b.type || a.box != b.box) return false;
  for (std::size_t axis = 0; axis < a.strides.size(); ++axis) {
    if (a.box.extent(axis) > 1 && a.strides[axis] != b.strides[axis]) return false;
  }
  return true;
}

Shape dense_strides(const Shape& shape, Index element) {
  Shape strides(shape.size());
  for (auto axis = shape.size(); axis-- > 0;) {
    strides[axis] = element;
    element *= shape[axis];
  }
  return strides;
}

View dense_view(std::byte* data, Type type, const Box& box, Place place) {
  return {data, type, box, dense_strides(box.shape(), size_of(type)), place};
}

Extent extent_of(const View& view) {
  Extent extent{view.data, view.data + size_of(view.type) - 1};
  for (std::size_t axis = 0; axis < view.strides.size(); ++axis) {
    (view.strides[axis] < 0 ? extent.first : extent.last) += view.strides[axis] * (view.box.extent(axis) - 1);
  }
  return extent;
}

bool overlap(const View& a, const View& b) {
  if (a.box.size() == 0 || b.box.size() == 0) return false;
  return extent_of(a).first <= extent_of(b).last && extent_of(b).first <= extent_of(a).last;
}

Index run_bytes(const Shape& shape, const Shape& strides, Index element) {
  Index run = element;
  for (AxisSet taken = 0;;) {
    int next = static_cast<int>(shape.size()) - 1;
    while (next >= 0 && (has(taken, next) || shape[next] == 1 || strides[next] != run)) --next;
    if (next < 0) return run;
    taken |= only(next);
    run *= shape[next];
  }
}

std::vector<int> memory_order(const View& view) {
  std::vector<int> order;
  std::vector<int> movable;
  for (int axis = 0; axis < std::ssize(view.strides); ++axis) {
    order.push_back(axis);
    if (view.box.extent(axis) > 1 && view.strides[axis] != 0) movable.push_back(axis);
  }
  std::vector<int> sorted = movable;
  std::ranges::stable_sort(sorted, std::greater<>(), [&](int axis) { return std::abs(view.strides[axis]); });
  for (std::size_t i = 0; i < movable.size(); ++i) order[movable[i]] = sorted[i];
  return order;
}

View permuted(View view, const std::vector<int>& order) {
  for (Shape* values : {&view.box.begin, &view.box.end, &view.strides}) *values = picked(*values, order);
  return view;
}

Pieces parts_in(const Pieces& pieces, const Box& box) {
  Pieces parts;
  for (const View& piece : pieces) {
    if (const Box common = intersect(piece.box, box); common.size() > 0) parts.push_back(piece.part(common));
  }
  return parts;
}

LoopNest::LoopNest(const Shape& shape, const Shape& from_strides, const Shape& to_strides) {
  for (auto axis = shape.size(); axis-- > 0;) {
    if (shape[axis] == 1) continue;
    if (depth > 0) {
      Loop& inner = loops[depth - 1];
      if (from_strides[axis] == inner.count * inner.from_stride &&
          to_strides[axis] == inner.count * inner.to_stride) {
        inner.count *= shape[axis];
        continue;
      }
    }
    loops[depth++] = {shape[axis], from_strides[axis], to_strides[axis]};
  }
  depth = std::max(depth, 1);
}

LoopNest contiguous_runs(const View& from, const View& to) {
  LoopNest nest(from.box.shape(), from.strides, to.strides);
  const Index element = size_of(from.type);
  if (nest.loops[0].from_stride != element || nest.loops[0].to_stride != element) {
    std::shift_right(nest.loops.begin(), nest.loops.end(), 1);
    nest.loops[0] = {1, element, element};
    ++nest.depth;
  }
  return nest;
}

}  // namespace bigfft::detail
