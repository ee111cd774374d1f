#include <utility>

#include <bigfft/problem.hpp>

#include "geometry/box.hpp"

namespace bigfft {
namespace {

Shape spectrum_shape(const Problem& problem) {
  detail::check_shape(problem.shape);
  Shape shape = problem.shape;
  Index& last = shape[detail::checked_axes(problem.axes, shape).back()];
  if (!is_complex(problem.type)) last = last / 2 + 1;
  return shape;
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

Type Problem::input_type() const { return direction == Direction::forward ? type : detail::complex_of(type); }

Type Problem::output_type() const {
  return direction == Direction::forward ? detail::complex_of(type) : type;
}

}  // namespace bigfft
