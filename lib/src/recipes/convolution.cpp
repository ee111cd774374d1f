#include <fmt/format.h>

#include <algorithm>

#include <bigfft/errors.hpp>

#include "geometry/fast_size.hpp"
#include "recipes/parts.hpp"
#include "recipes/recipes.hpp"
#include "support/text.hpp"

namespace bigfft::detail {
namespace {

/// The kernel's shape with one length for each axis of the field.
Shape full_kernel_shape(const Field& field, std::vector<int> axes, const Shape& given) {
  check_shape(given, "kernel's shape");
  std::ranges::sort(axes);
  const bool has_batches = given.size() == field.shape.size();
  Shape shape(field.shape.size(), 1);
  for (std::size_t i = 0; i < axes.size() && i < given.size(); ++i)
    shape[axes[i]] = given[has_batches ? axes[i] : i];
  if (has_batches ? shape != given : given.size() != axes.size()) {
    throw InvalidArgument(fmt::format(
        "the kernel {} does not fit the field {}: it needs one axis for each of the {} transformed axes, and "
        "length 1 along any other",
        shape_text(given), shape_text(field.shape), axes.size()));
  }
  return shape;
}

/// Lays a line out for a circular convolution whose wrapped ends miss the values that are kept.
struct Padding {
  Index length;
  Index lead;  ///< Values of the extended input before its first one.
};

Padding padding_for(Index n, Index taps, Boundary boundary) {
  if (boundary == Boundary::zero) return {fast_size_above(n + taps / 2), 0};
  if (boundary == Boundary::wrap && taps <= n && is_fast_size(n)) return {n, 0};
  return {fast_size_above(n + taps - 1), taps / 2};
}

}  // namespace

Type kernel_type_of(const Field& field, const Convolution& convolution) {
  const Type type = convolution.kernel_type.value_or(convolution.kernel.type.value_or(field.type));
  check_enum(type, Type::complex128, "type");
  if (convolution.kernel.type.value_or(type) != type) {
    throw InvalidArgument(fmt::format("the kernel points to {}, but its kernel_type is {}",
                                      name_of(*convolution.kernel.type), name_of(type)));
  }
  if (is_double(type) != is_double(field.type)) {
    throw InvalidArgument(fmt::format("the kernel is {} and the field {}; they need the same precision",
                                      name_of(type), name_of(field.type)));
  }
  return type;
}

Job convolution_job(const Field& field, const Convolution& convolution) {
  const std::vector<int> axes = FieldGrid(field).axes();
  check_enum(convolution.boundary, Boundary::reflect, "boundary");
  const Type kernel_type = kernel_type_of(field, convolution);
  const Type type = is_complex(field.type) ? field.type : kernel_type;
  const Shape taps = full_kernel_shape(field, axes, convolution.kernel_shape);
  const auto padding = [&](int axis) {
    return padding_for(field.shape[axis], taps[axis], convolution.boundary);
  };
  Shape lengths = field.shape;
  for (const int axis : axes) lengths[axis] = padding(axis).length;
  check_shape(lengths, "padded shape");

  std::vector<Transform> of_data = forward_transforms(lengths, type, axes);
  for (Transform& step : of_data) step.taps = taps[step.axis];
  std::vector<Transform> of_kernel = of_data;
  std::vector<Transform> back = undoing(of_data);
  for (Transform& step : of_data)
    step.before = {field.shape[step.axis], step.length, -padding(step.axis).lead, convolution.boundary};
  for (Transform& step : of_kernel) {
    step.before.from = taps[step.axis];
    step.of_kernel = true;
  }
  for (Transform& step : back) {
    const Index centre = padding(step.axis).lead + (taps[step.axis] - 1) / 2;
    step.after = {step.length, field.shape[step.axis], centre, Boundary::wrap};
  }

  Job job;
  const int data = job.input({field.shape, type, "input"});
  const int kernel = job.transform(job.input({taps, type, "kernel", convolution.keep_kernel}), of_kernel);
  job.output(job.transform(job.pointwise({Product{}}, {job.transform(data, of_data), kernel}), back));
  return job;
}

}  // namespace bigfft::detail
