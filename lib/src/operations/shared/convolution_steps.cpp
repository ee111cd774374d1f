#include "operations/shared/convolution_steps.hpp"

#include <fmt/format.h>

#include <algorithm>

#include <bigfft/errors.hpp>

#include "geometry/fast_size.hpp"
#include "operations/shared/basics.hpp"
#include "support/text.hpp"

namespace bigfft::detail {
namespace {

/// The kernel's shape with one length for each axis of the field.
Shape full_kernel_shape(const Field& field, std::vector<int> axes, const Shape& given, const char* name) {
  check_shape(given, fmt::format("{}'s shape", name).c_str());
  std::ranges::sort(axes);
  const bool has_batches = given.size() == field.shape.size();
  Shape shape(field.shape.size(), 1);
  for (std::size_t i = 0; i < axes.size() && i < given.size(); ++i)
    shape[axes[i]] = given[has_batches ? axes[i] : i];
  if (has_batches ? shape != given : given.size() != axes.size()) {
    const bool is_flat = std::ranges::count(field.shape, 1) != 0 && given.size() > axes.size();
    throw InvalidArgument(fmt::format(
        "the {} {} does not fit the field {}: it needs one axis for each of the {} transformed axes, and "
        "length 1 along any other{}",
        name, shape_text(given), shape_text(field.shape), axes.size(),
        is_flat ? " (to transform an axis of length 1, list it in the axes)" : ""));
  }
  return shape;
}

/// Lays a line out for a circular convolution whose wrapped ends miss the values that are kept.
struct Padding {
  Index length;
  Index lead;  ///< Values of the extended input before its first one.
};

Padding padding_for(Index n, Index taps, Boundary boundary, bool mirrored = false) {
  if (boundary == Boundary::zero) return {fast_size_above(n + taps / 2), 0};
  if (boundary == Boundary::wrap && taps <= n && is_fast_size(n)) return {n, 0};
  return {fast_size_above(n + taps - 1), (mirrored ? taps - 1 : taps) / 2};
}

/// Ends the transpose of mirroring along one axis. The inverse transform gives a full correlation, which
/// starts taps / 2 before the field, and what lies beyond each end is added to the cells that it mirrors.
int fold_back(Job& job, int spectrum, Transform back) {
  const Index n = back.after.to;
  const Index before = back.support / 2;
  const Index beyond = (back.support - 1) / 2;
  back.support = 0;  // It cannot be done in blocks.
  const auto part = [&](Index offset) {
    back.after = {back.length, n, offset, Boundary::reflect};
    return job.transform(spectrum, back);
  };
  const expr::Expr index = expr::index(back.axis);
  const auto with_part = [&](int sum, const expr::Expr& reached, Index offset) {
    const int mirrored = part(offset);
    return job.pointwise("fold", job[sum] + where(reached, job[mirrored], 0));
  };
  const int sum = with_part(part(before), index < static_cast<double>(before), -before);
  if (beyond == 0) return sum;
  return with_part(sum, index >= static_cast<double>(n - beyond), 2 * (back.length - n) - before);
}

}  // namespace

ConvolutionSteps::ConvolutionSteps(const Field& field, const Shape& kernel_shape, Boundary boundary,
                                   const char* name)
    : shape_(field.shape), boundary_(boundary) {
  const std::vector<int> axes = FieldGrid(field).axes();
  check_enum(boundary, Boundary::reflect, "boundary");
  taps_ = full_kernel_shape(field, axes, kernel_shape, name);
  Shape lengths = field.shape;
  for (const int axis : axes) lengths[axis] = padding_for(shape_[axis], taps_[axis], boundary).length;
  check_shape(lengths, "padded shape");
  forward_ = forward_transforms(lengths, field.type, axes);
  for (Transform& step : forward_) step.support = taps_[step.axis];
}

int ConvolutionSteps::transform_kernel(Job& job, int kernel) const {
  std::vector<Transform> steps = forward_;
  for (Transform& step : steps) {
    step.before.from = step.support;
    step.shared_by_blocks = true;
  }
  return job.transform(kernel, steps);
}

ConvolutionSteps::RoundTrip ConvolutionSteps::round_trip(bool mirrored) const {
  std::vector<Transform> forward = forward_;
  std::vector<Transform> back = undoing(forward);
  const auto lead = [&](const Transform& step) {
    return padding_for(shape_[step.axis], step.support, boundary_, mirrored).lead;
  };
  for (Transform& step : forward) {
    step.before = {shape_[step.axis], step.length, -lead(step), boundary_};
    step.block_offset = (mirrored ? step.support - 1 : step.support) / 2;
  }
  for (Transform& step : back) {
    const Index centre = (step.support - 1) / 2;
    step.block_offset = mirrored ? 0 : step.support - 1;
    step.after = {step.length, shape_[step.axis], lead(step) + (mirrored ? -centre : centre), Boundary::wrap};
  }
  for (std::size_t i = 0; scales_forward_ && i < forward.size(); ++i)
    std::swap(forward[i].scale, back[back.size() - 1 - i].scale);
  return {forward, back};
}

int ConvolutionSteps::apply(Job& job, int data, int kernel_spectrum) const {
  const auto [forward, back] = round_trip(false);
  const int spectrum = job.transform(data, forward);
  return job.transform(job.pointwise("product with the kernel", job[spectrum] * job[kernel_spectrum]), back);
}

int ConvolutionSteps::apply_transpose(Job& job, int data, int kernel_spectrum, AxisSet lopsided) const {
  auto [forward, back] = round_trip(true);
  for (Transform& step : forward) {
    if (has(lopsided, step.axis)) step.before = {shape_[step.axis], step.length, 1 - step.support};
  }
  const int spectrum = job.transform(data, forward);
  int array = job.pointwise("product with the conjugate", job[spectrum] * conj(job[kernel_spectrum]));
  for (const Transform& step : back)
    array = has(lopsided, step.axis) ? fold_back(job, array, step) : job.transform(array, step);
  return array;
}

}  // namespace bigfft::detail
