#pragma once

#include "job/job.hpp"
#include "operations/shared/frequency.hpp"

// What several recipes are made of. The checks throw InvalidArgument.
namespace bigfft::detail {

void check_choice(int value, int last, const char* what);
template <class Enum>
void check_enum(Enum value, Enum last, const char* what) {
  check_choice(static_cast<int>(value), static_cast<int>(last), what);
}
AxisSet checked_whole_axes(const std::vector<int>& axes, const Shape& shape);

void check_one_or_each(std::size_t count, std::size_t axes, const char* what);
/// One value for each axis, from none, one for all, or one for each.
template <class T>
std::vector<T> for_each_axis(const std::vector<T>& values, std::size_t axes, const char* what) {
  check_one_or_each(values.size(), axes, what);
  return values.size() == axes ? values : std::vector<T>(axes, values.empty() ? T() : values[0]);
}

/// Unscaled and unmapped.
Transform forward_transform(int axis, Index length, bool real, Kind kind = Kind::dft);
/// Those of a field of this shape and type, with `kinds` and `modes` as in a `Problem`. If it is real, the
/// last DFT among `axes` is halved, and comes first.
std::vector<Transform> forward_transforms(const Shape& shape, Type type, const std::vector<int>& axes,
                                          const std::vector<Kind>& kinds = {}, const Shape& modes = {});
/// What these make of a field.
Array spectrum_of(const Shape& shape, Type type, const std::vector<Transform>& forward);
/// What undoes a transform that only crops or pads, or a list of them.
Transform undoing(Transform transform);
std::vector<Transform> undoing(const std::vector<Transform>& transforms);

/// A field's axes and grid steps, checked.
class FieldGrid {
 public:
  explicit FieldGrid(const Field& field);

  const std::vector<int>& axes() const { return axes_; }
  const std::vector<double>& spacing() const { return spacing_; }
  /// The widest step.
  double unit() const;
  /// In units of 1 / (scale * unit), so that no spacing overflows their squares.
  std::vector<FrequencyAxis> frequencies(double scale = 1) const;

 private:
  const Field& field_;
  std::vector<int> axes_;
  std::vector<double> spacing_;
};

}  // namespace bigfft::detail
