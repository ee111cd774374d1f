#include "execution/arrays.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "support/text.hpp"

namespace bigfft::detail {

View array_layout(const Shape& shape, Type type, const Shape& strides, const std::string& name) {
  View layout = dense_view(nullptr, type, box_of(shape));
  if (strides.empty()) return layout;
  if (strides.size() != shape.size()) {
    throw InvalidArgument(fmt::format("the {} has {} strides for the {} axes of {}", name, strides.size(),
                                      shape.size(), shape_text(shape)));
  }
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] == 1) continue;
    if (const Index limit = 4 * max_elements / shape[axis]; strides[axis] > limit || strides[axis] < -limit) {
      throw InvalidArgument(
          fmt::format("the {}'s stride {} along axis {} overflows", name, strides[axis], axis));
    }
    layout.strides[axis] = strides[axis] * size_of(type);
  }
  return layout;
}

Shape padded_strides(Shape shape, int halved_axis) {
  shape[halved_axis] = 2 * (shape[halved_axis] / 2 + 1);
  return dense_strides(shape, 1);
}

void check_distinct_elements(const View& layout) {
  std::vector<std::pair<Index, Index>> axes;
  for (std::size_t axis = 0; axis < layout.strides.size(); ++axis) {
    if (layout.box.extent(axis) > 1)
      axes.emplace_back(std::abs(layout.strides[axis]), layout.box.extent(axis));
  }
  std::ranges::sort(axes);
  Index span = size_of(layout.type);
  for (const auto& [stride, length] : axes) {
    if (stride < span)
      throw InvalidArgument("the strides of an array that is written make its elements overlap");
    span += stride * (length - 1);
  }
}

void check_count(std::size_t given, std::size_t wanted, const char* kind) {
  if (given != wanted)
    throw InvalidArgument(fmt::format("the plan has {} {}, but got {}", wanted, kind, given));
}

View bind_array(View layout, const void* address, std::optional<Type> type, const std::string& name) {
  if (layout.box.size() == 0) return layout;
  if (address == nullptr) throw InvalidArgument(fmt::format("the {} is a null pointer", name));
  if (type && *type != layout.type) {
    throw InvalidArgument(
        fmt::format("the {} is {}, but the plan needs {}", name, name_of(*type), name_of(layout.type)));
  }
  if (reinterpret_cast<std::uintptr_t>(address) %
          (size_of(layout.type) / (is_complex(layout.type) ? 2 : 1)) !=
      0) {
    throw InvalidArgument(fmt::format("the {} is not aligned for {}", name, name_of(layout.type)));
  }
  layout.data = static_cast<std::byte*>(const_cast<void*>(address));
  return layout;
}

void check_kernel(const View& kernel) {
  with_precision(kernel.type, [&](auto real) {
    const auto* first = reinterpret_cast<const decltype(real)*>(kernel.data);
    const auto* end = first + kernel.bytes() / sizeof real;
    const auto* found = std::find_if(first, end, [](auto value) { return !std::isfinite(value); });
    if (found == end) return;
    throw InvalidArgument(fmt::format("the kernel has a NaN or infinite value, at element {}",
                                      (found - first) / (is_complex(kernel.type) ? 2 : 1)));
  });
}

}  // namespace bigfft::detail
