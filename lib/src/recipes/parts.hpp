#pragma once

#include "job/job.hpp"

// What several recipes are made of. The checks throw InvalidArgument.
namespace bigfft::detail {

void check_choice(int value, int last, const char* what);
template <class Enum>
void check_enum(Enum value, Enum last, const char* what) {
  check_choice(static_cast<int>(value), static_cast<int>(last), what);
}
AxisSet checked_whole_axes(const std::vector<int>& axes, const Shape& shape);

/// Unscaled and unmapped.
Transform forward_transform(int axis, Index length, bool real);
/// Those of a field of this shape and type. The last of `axes` is halved if it is real, and comes first.
std::vector<Transform> forward_transforms(const Shape& shape, Type type, std::vector<int> axes);
/// What undoes a transform that has no maps, or a list of them.
Transform undoing(Transform transform);
std::vector<Transform> undoing(const std::vector<Transform>& transforms);

/// A field's axes and grid steps, checked.
class FieldGrid {
 public:
  explicit FieldGrid(const Field& field);

  const std::vector<int>& axes() const { return axes_; }
  /// The widest step.
  double unit() const;
  /// In units of 1 / (scale * unit), so that no spacing overflows their squares.
  std::vector<FrequencyAxis> frequencies(double scale = 1) const;

 private:
  const Field& field_;
  std::vector<int> axes_;
  std::vector<double> spacing_;
};

Job convolution_job(const Field& field, const Convolution& convolution);

}  // namespace bigfft::detail
