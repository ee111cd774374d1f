#include <algorithm>
#include <utility>

#include <bigfft/problem.hpp>

#include "operations/shared/basics.hpp"
#include "operations/shared/transform_job.hpp"

namespace bigfft {
namespace {

Shape spectrum_shape(const Problem& problem) {
  detail::check_shape(problem.shape);
  const std::vector<int> axes = detail::checked_axes(problem.axes, problem.shape);
  return detail::spectrum_of(
             problem.shape, problem.type,
             detail::forward_transforms(problem.shape, problem.type, axes, problem.kinds, problem.modes))
      .shape;
}

Type spectrum_type(const Problem& problem) {
  const bool has_dft = problem.kinds.empty() || std::ranges::count(problem.kinds, Kind::dft) != 0;
  return has_dft ? detail::complex_of(problem.type) : problem.type;
}

}  // namespace

Problem Problem::inverted() const {
  Problem other = *this;
  other.direction = direction == Direction::forward ? Direction::inverse : Direction::forward;
  std::swap(other.input_strides, other.output_strides);
  if (!resize_from.empty()) other.output_strides.clear();
  other.resize_from.clear();
  return other;
}

Shape Problem::input_shape() const {
  if (!resize_from.empty()) return resize_from;
  return direction == Direction::forward ? shape : spectrum_shape(*this);
}

Shape Problem::output_shape() const {
  return direction == Direction::forward ? spectrum_shape(*this) : shape;
}

Type Problem::input_type() const { return direction == Direction::forward ? type : spectrum_type(*this); }

Type Problem::output_type() const { return direction == Direction::forward ? spectrum_type(*this) : type; }

Shape Sequence::output_shape() const { return detail::transform_job(*this).output_array().shape; }

}  // namespace bigfft
