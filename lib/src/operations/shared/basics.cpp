#include "operations/shared/basics.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include <bigfft/errors.hpp>

namespace bigfft::detail {
namespace {

void keep_modes(Transform& transform, Index modes) {
  if (modes < 1 || modes > transform.length) {
    throw InvalidArgument(
        fmt::format("cannot keep {} modes along axis {}: it has {} points, so ask for 1 to {}", modes,
                    transform.axis, transform.length, transform.length));
  }
  transform.after.to = transform.real ? modes / 2 + 1 : modes;
  if (transform.is_dft() && !transform.real) transform.after.head = (modes + 1) / 2;
}

}  // namespace

void check_choice(int value, int last, const char* what) {
  if (value < 0 || value > last) throw InvalidArgument(fmt::format("{} is not a valid {}", value, what));
}

AxisSet checked_whole_axes(const std::vector<int>& axes, const Shape& shape) {
  AxisSet whole = 0;
  for (const int axis : axes) whole |= only(checked_axis(axis, shape));
  return whole;
}

void check_one_or_each(std::size_t count, std::size_t axes, const char* what) {
  if (count <= 1 || count == axes) return;
  throw InvalidArgument(
      fmt::format("there are {} {} for {} transformed axes; give one, or one for each", count, what, axes));
}

Transform forward_transform(int axis, Index length, bool real, Kind kind) {
  check_enum(kind, Kind::dst4, "kind");
  if (kind == Kind::dct1 && length == 1)
    throw InvalidArgument(fmt::format("a dct1 needs at least 2 points, but axis {} has 1", axis));
  const Index modes = real ? length / 2 + 1 : length;
  Transform transform{axis, length, Direction::forward, real, {length, length}, {modes, modes}};
  transform.kind = kind;
  return transform;
}

std::vector<Transform> forward_transforms(const Shape& shape, Type type, const std::vector<int>& axes,
                                          const std::vector<Kind>& kinds, const Shape& modes) {
  check_enum(type, Type::complex128, "type");
  const std::vector<Kind> each = for_each_axis(kinds, axes.size(), "kinds");
  if (!modes.empty() && modes.size() != axes.size()) {
    throw InvalidArgument(
        fmt::format("there are {} counts of modes for {} transformed axes; give one for each", modes.size(),
                    axes.size()));
  }
  std::vector<Transform> list;
  bool real = !is_complex(type);
  for (std::size_t i = axes.size(); i-- > 0;) {
    const bool halved = each[i] == Kind::dft && std::exchange(real, false);
    list.push_back(forward_transform(axes[i], shape[axes[i]], halved, each[i]));
    if (!modes.empty()) keep_modes(list.back(), modes[i]);
  }
  std::ranges::sort(list, std::greater<>(),
                    [](const Transform& step) { return std::pair(step.real, step.axis); });
  return list;
}

Array spectrum_of(const Shape& shape, Type type, const std::vector<Transform>& forward) {
  Job job;
  const int spectrum = job.transform(job.input({shape, type}), forward);
  return job.arrays[spectrum];
}

Transform undoing(Transform transform) {
  transform.direction = Direction::inverse;
  transform.scale = 1 / static_cast<double>(transform.period());
  std::swap(transform.before, transform.after);
  for (AxisMap* map : {&transform.before, &transform.after}) std::swap(map->from, map->to);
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
