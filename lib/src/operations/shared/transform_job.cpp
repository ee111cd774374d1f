#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include <bigfft/errors.hpp>

#include "operations/shared/basics.hpp"
#include "operations/shared/transform_job.hpp"
#include "support/text.hpp"

namespace bigfft::detail {
namespace {

double scale_for(const Transform& transform, Norm norm) {
  check_enum(norm, Norm::forward, "norm");
  const auto length = static_cast<double>(transform.period());
  if (norm == Norm::ortho) return 1 / std::sqrt(length);
  return norm == (transform.direction == Direction::inverse ? Norm::backward : Norm::forward) ? 1 / length
                                                                                              : 1;
}

/// Each transform crops or pads what comes to it. What the first along an axis would crop is not read.
Job resizing_job(Shape shape, Type type, std::vector<Transform> transforms, Norm norm,
                 std::optional<bool> orthogonalize = {}) {
  check_shape(shape, "input's shape", max_job_rank);
  Shape read = shape;
  Shape largest = shape;
  AxisSet seen = 0;
  for (Transform& transform : transforms) {
    const int axis = transform.axis;
    AxisMap& map = transform.before;
    if (!has(seen, axis) && map.offset == 0) shape[axis] = read[axis] = std::min(shape[axis], map.to);
    seen |= only(axis);
    map.from = std::exchange(shape[axis], transform.after.to);
    largest[axis] = std::max(largest[axis], transform.length);
    transform.scale = scale_for(transform, norm);
    transform.orthogonal = !transform.is_dft() && orthogonalize.value_or(norm == Norm::ortho);
  }
  check_shape(largest, "padded shape", max_job_rank);
  Job job;
  job.output(job.transform(job.input({read, type, "input"}), transforms));
  return job;
}

Shape checked_input_shape(const Problem& problem, const std::vector<Transform>& transforms) {
  const Shape& given = problem.resize_from;
  Shape shape = problem.shape;
  if (!given.empty()) check_shape(given, "input's shape");
  for (const Transform& transform : transforms)
    shape[transform.axis] = given.size() == shape.size() ? given[transform.axis] : transform.before.from;
  if (!given.empty() && shape != given) {
    throw InvalidArgument(fmt::format("cannot resize {} to {}: only the transformed axes may differ",
                                      shape_text(given), shape_text(problem.shape)));
  }
  return shape;
}

}  // namespace

Job transform_job(const Problem& problem, bool shifted) {
  check_shape(problem.shape);
  check_enum(problem.direction, Direction::inverse, "direction");
  const bool inverse = problem.direction == Direction::inverse;
  std::vector<Transform> list = forward_transforms(
      problem.shape, problem.type, checked_axes(problem.axes, problem.shape), problem.kinds, problem.modes);
  const Type spectrum_type = spectrum_of(problem.shape, problem.type, list).type;
  if (!problem.modes.empty() && inverse && !problem.resize_from.empty())
    throw InvalidArgument("a spectrum cannot both be resized and have its modes given");
  if (inverse) list = undoing(list);
  const Shape shape = checked_input_shape(problem, list);
  for (Transform& transform : list) {
    if (!shifted || transform.real || !transform.is_dft()) continue;
    AxisMap& map = inverse ? transform.before : transform.after;
    const Index modes = inverse ? shape[transform.axis] : map.from;
    map = {modes, map.to, inverse ? modes / 2 : -(modes / 2), Boundary::wrap, modes};
  }
  return resizing_job(shape, inverse ? spectrum_type : problem.type, list, problem.norm);
}

Job transform_job(const Sequence& sequence) {
  const Shape& shape = sequence.input_shape;
  check_shape(shape, "input's shape", max_job_rank);
  check_enum(sequence.type, Type::complex128, "type");
  check_enum(sequence.direction, Direction::inverse, "direction");
  const std::size_t count = sequence.axes.size();
  const bool real = !is_complex(sequence.type);
  const bool inverse = sequence.direction == Direction::inverse;
  if (sequence.lengths.size() != count)
    throw InvalidArgument(fmt::format("there are {} lengths for {} axes", sequence.lengths.size(), count));
  if (real && count == 0 && sequence.kinds.empty())
    throw InvalidArgument("a real transform needs at least one axis");
  if (count > Pipeline::max_steps)
    throw InvalidArgument(fmt::format("{} axes are listed; the limit is {}", count, Pipeline::max_steps));

  const std::vector<Kind> kinds = for_each_axis(sequence.kinds, count, "kinds");
  std::vector<Transform> list;
  Type type = sequence.type;
  for (std::size_t i = count; i-- > 0;) {
    check_shape({sequence.lengths[i]}, "length");
    const Transform forward = forward_transform(checked_axis(sequence.axes[i], shape), sequence.lengths[i],
                                                kinds[i] == Kind::dft && !is_complex(type), kinds[i]);
    type = forward.output_type(type);
    list.push_back(inverse ? undoing(forward) : forward);
  }
  if (real && inverse) std::ranges::reverse(list);
  return resizing_job(shape, inverse ? type : sequence.type, list, sequence.norm, sequence.orthogonalize);
}

}  // namespace bigfft::detail
