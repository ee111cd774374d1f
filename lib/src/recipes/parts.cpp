#include "recipes/parts.hpp"

#include <fmt/format.h>

#include <algorithm>

#include <bigfft/errors.hpp>

namespace bigfft::detail {

void check_choice(int value, int last, const char* what) {
  if (value < 0 || value > last) throw InvalidArgument(fmt::format("{} is not a valid {}", value, what));
}

AxisSet checked_whole_axes(const std::vector<int>& axes, const Shape& shape) {
  AxisSet whole = 0;
  for (const int axis : axes) whole |= only(checked_axis(axis, shape));
  return whole;
}

Transform forward_transform(int axis, Index length, bool real) {
  const Index modes = real ? length / 2 + 1 : length;
  return {axis, length, Direction::forward, real, {length, length}, {modes, modes}};
}

std::vector<Transform> forward_transforms(const Shape& shape, Type type, std::vector<int> axes) {
  check_enum(type, Type::complex128, "type");
  const int halved = is_complex(type) ? -1 : axes.back();
  std::ranges::sort(axes, std::greater<>(), [&](int axis) { return std::pair(axis == halved, axis); });
  std::vector<Transform> list;
  list.reserve(axes.size());
  for (const int axis : axes) list.push_back(forward_transform(axis, shape[axis], axis == halved));
  return list;
}

Transform undoing(Transform transform) {
  transform.direction = Direction::inverse;
  transform.scale = 1 / static_cast<double>(transform.length);
  std::swap(transform.before, transform.after);
  return transform;
}

std::vector<Transform> undoing(const std::vector<Transform>& transforms) {
  std::vector<Transform> list(transforms.rbegin(), transforms.rend());
  for (Transform& transform : list) transform = undoing(transform);
  return list;
}

FieldGrid::FieldGrid(const Field& field) : field_(field), spacing_(field.spacing) {
  check_shape(field.shape);
  axes_ = checked_axes(field.axes, field.shape);
  if (spacing_.size() <= 1) spacing_.assign(axes_.size(), field.spacing.empty() ? 1 : field.spacing[0]);
  if (spacing_.size() != axes_.size()) {
    throw InvalidArgument(
        fmt::format("the spacing has {} values for {} transformed axes; give one, or one for each",
                    spacing_.size(), axes_.size()));
  }
  for (const double step : spacing_) {
    if (!std::isnormal(step) || step < 0)
      throw InvalidArgument(fmt::format("the spacing must be positive and finite, not {}", step));
  }
}

double FieldGrid::unit() const { return std::ranges::max(spacing_); }

std::vector<FrequencyAxis> FieldGrid::frequencies(double scale) const {
  std::vector<FrequencyAxis> list(field_.shape.size());
  for (std::size_t i = 0; i < axes_.size(); ++i) {
    const Index length = field_.shape[axes_[i]];
    const double step = scale * (unit() / spacing_[i]) / static_cast<double>(length);
    list[axes_[i]] = {length, step, !is_complex(field_.type) && i + 1 == axes_.size()};
  }
  return list;
}

}  // namespace bigfft::detail
