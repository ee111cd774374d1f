#include "support/random.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>

namespace bigfft::test {
namespace {

const char* name_of(Type type) {
  return std::array{"float32", "float64", "complex64", "complex128"}.at(static_cast<int>(type));
}

}  // namespace

Index Random::log_between(Index low, Index high) {
  return std::llround(std::exp(real(std::log(low), std::log(high))));
}

std::vector<int> Random::permutation(std::size_t size) {
  std::vector<int> order = listed_axes({}, Shape(size));
  for (Index last = std::ssize(order) - 1; last > 0; --last) std::swap(order[last], order[between(0, last)]);
  return order;
}

Tensor Random::tensor(const Shape& shape, Type type) {
  const auto draw = [this] { return static_cast<double>(between(-(1 << 20), 1 << 20)) * 0x1p-20; };
  return {shape, [&](const Shape&) { return Complex{draw(), is_complex(type) ? draw() : 0}; }};
}

Shape Random::strides(const Shape& shape) {
  if (one_in(3)) return {};
  std::vector<int> innermost_first = listed_axes({}, shape);
  if (one_in(2)) {
    std::reverse(innermost_first.begin(), innermost_first.end());
  } else if (one_in(2)) {
    innermost_first = permutation(shape.size());
  }
  Shape strides(shape.size());
  Index step = pick({1, 1, 1, 2, 3});
  for (const int axis : innermost_first) {
    strides[axis] = one_in(5) ? -step : step;
    step = step * shape[axis] + pick({0, 0, 1, 5});
  }
  return strides;
}

Field Random::field(Index elements) {
  Field field{.type = pick({Type::float32, Type::float64, Type::complex64, Type::complex128})};
  const int rank = pick({1, 2, 2, 3, 3, 3, 3, 4, 4, 5, 8});
  field.shape.resize(rank);
  int axes_left = rank;
  for (const int axis : permutation(rank)) {
    const double even_share = std::pow(elements, 1.0 / axes_left--);
    const Index longest = std::min<Index>({std::llround(1.5 * even_share), elements, 300});
    field.shape[axis] = one_in(10) ? between(1, 2) : between(longest / 4 + 1, std::max<Index>(longest, 1));
    elements = std::max<Index>(elements / field.shape[axis], 1);
  }
  if (rank > 3 || one_in(2)) {
    field.axes = permutation(rank);
    field.axes.resize(between(1, std::min(rank, 3)));
    for (int& axis : field.axes) axis -= one_in(4) ? rank : 0;
  }
  field.spacing.resize(pick<std::size_t>({0, 1, listed_axes(field.axes, field.shape).size()}));
  for (double& step : field.spacing) step = pick({0.25, 0.7, 1.0, 2.0});
  return field;
}

Problem Random::problem(Index elements) {
  const Field drawn = field(elements);
  Problem problem{.shape = drawn.shape,
                  .type = drawn.type,
                  .axes = drawn.axes,
                  .direction = pick({Direction::forward, Direction::inverse}),
                  .norm = pick({Norm::backward, Norm::ortho, Norm::forward})};
  if (one_in(4)) {
    Shape own = problem.input_shape();
    for (const int axis : listed_axes(problem.axes, own))
      own[axis] = between(own[axis] / 2 + 1, own[axis] + 6);
    problem.resize_from = own;
  }
  return problem;
}

Filter Random::filter() {
  // The round cut-offs fall exactly on modes of many lengths. The coarsest grid ends at 0.25.
  const double low = pick({0.1, 0.125, real(0.01, 0.19)});
  const double high = pick({0.2, 0.25, real(0.2, 0.25)});
  return pick<Filter>({{.gaussian = real(0.2, 1.5)},
                       {.lowpass = high},
                       {.highpass = low},
                       {.lowpass = high, .highpass = low}});
}

std::string text(const Shape& shape) { return fmt::format("{}", shape); }

std::string text(const Problem& problem) {
  return fmt::format("{} {} {}, axes {}, norm {}, strides {} to {}, resized from {}{}{}",
                     problem.direction == Direction::forward ? "forward" : "inverse", name_of(problem.type),
                     problem.shape, problem.axes, static_cast<int>(problem.norm), problem.input_strides,
                     problem.output_strides, problem.resize_from, problem.in_place ? ", in place" : "",
                     problem.overwrite_input ? ", overwriting its input" : "");
}

std::string text(const Field& field) {
  return fmt::format("{} {}, axes {}, spacing {}, strides {} to {}", name_of(field.type), field.shape,
                     field.axes, field.spacing, field.input_strides, field.output_strides);
}

}  // namespace bigfft::test
