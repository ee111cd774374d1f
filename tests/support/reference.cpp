#include "support/reference.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace bigfft::test {
namespace {

constexpr double pi = std::numbers::pi;
/// A frequency this close to a cut-off or a shell's edge is on it.
constexpr double edge_slack = 1 + 1e-12;

Tensor sum_along(const Tensor& input, int axis, int sign) {
  const Index length = input.shape[axis];
  const Index stride = input.strides[axis];
  std::vector<Complex> roots(length);
  for (Index turns = 0; turns < length; ++turns) roots[turns] = root_of_unity(sign * turns, length);
  return {input.shape, [&](const Shape& index) {
            const Index mode = index[axis];
            const Complex* line = &input.values[offset_of(index, input.strides) - mode * stride];
            std::complex<long double> sum = 0;
            for (Index at = 0, turns = 0; at < length; ++at) {
              sum += line[at * stride] * roots[turns];
              turns += turns + mode < length ? mode : mode - length;
            }
            return Complex(sum);
          }};
}

Tensor sum_along(Tensor tensor, const std::vector<int>& axes, int sign) {
  for (const int axis : axes) tensor = sum_along(tensor, axis, sign);
  return tensor;
}

Tensor cropped_or_padded(const Tensor& input, const Shape& shape) {
  return {shape, [&](const Shape& index) {
            return std::equal(index.begin(), index.end(), input.shape.begin(), std::less{}) ? input[index]
                                                                                            : 0;
          }};
}

/// Each mode of a half spectrum stands for its mirror image too, unless it is its own. Taking the real part
/// drops what is not Hermitian, as NumPy does.
Tensor real_inverse(const Tensor& half, const Shape& shape, const std::vector<int>& axes) {
  const int halved = axes.back();
  const Tensor padded = cropped_or_padded(half, shape);
  const Tensor weighted(shape, [&](const Shape& index) {
    return padded[index] * (2 * index[halved] % shape[halved] == 0 ? 1.0 : 2.0);
  });
  Tensor field = sum_along(weighted, axes, +1);
  for (Complex& value : field.values) value = value.real();
  return field;
}

double scale_of(const Problem& problem) {
  const auto points = static_cast<double>(transform_points(problem.shape, problem.axes));
  if (problem.norm == Norm::ortho) return 1 / std::sqrt(points);
  return (problem.norm == Norm::forward) == (problem.direction == Direction::forward) ? 1 / points : 1;
}

double spacing_of(const Field& field, std::size_t listed) {
  return field.spacing.empty() ? 1 : field.spacing[field.spacing.size() == 1 ? 0 : listed];
}

/// Where an index beyond the ends reads from; negative for a zero.
Index extended(Index index, Index length, Boundary boundary) {
  if (boundary == Boundary::zero) return index < length ? index : -1;
  const Index period = boundary == Boundary::wrap ? length : 2 * length;
  const Index phase = (index % period + period) % period;
  return phase < length ? phase : period - 1 - phase;
}

Tensor as_tensor(const std::vector<double>& column) {
  return {{std::ssize(column)}, [&](const Shape& index) { return column[index[0]]; }};
}

}  // namespace

Complex root_of_unity(Index turns, Index length) {
  return Complex(std::polar(1.0L, 2 * std::numbers::pi_v<long double> * (turns % length) / length));
}

Index mode_number(Index index, Index length) { return 2 * index < length ? index : index - length; }

double frequency_squared(const Field& field, const Shape& index) {
  const auto axes = listed_axes(field.axes, field.shape);
  double sum = 0;
  for (std::size_t listed = 0; listed < axes.size(); ++listed) {
    const Index length = field.shape[axes[listed]];
    sum += std::pow(mode_number(index[axes[listed]], length) / (length * spacing_of(field, listed)), 2);
  }
  return sum;
}

Index transform_points(const Shape& shape, const std::vector<int>& axes) {
  Index points = 1;
  for (const int axis : listed_axes(axes, shape)) points *= shape[axis];
  return points;
}

Tensor direct_transform(const Problem& problem, const Tensor& input) {
  const auto axes = listed_axes(problem.axes, problem.shape);
  Shape spectrum_shape = problem.shape;
  if (!is_complex(problem.type)) spectrum_shape[axes.back()] = problem.shape[axes.back()] / 2 + 1;
  const Tensor scaled = input.scaled(scale_of(problem));
  if (problem.direction == Direction::forward) {
    return sum_along(cropped_or_padded(scaled, problem.shape), axes, -1).part(whole(spectrum_shape));
  }
  const Tensor spectrum = cropped_or_padded(scaled, spectrum_shape);
  return is_complex(problem.type) ? sum_along(spectrum, axes, +1)
                                  : real_inverse(spectrum, problem.shape, axes);
}

Tensor gains_of(const Field& field, const Filter& filter) {
  return {field.shape, [&](const Shape& index) {
            const double frequency = std::sqrt(frequency_squared(field, index));
            if (filter.lowpass && frequency > *filter.lowpass * edge_slack) return 0.0;
            if (filter.highpass && frequency <= *filter.highpass * edge_slack) return 0.0;
            return std::exp(-2 *
                            std::pow(pi * (filter.gaussian.empty() ? 0 : filter.gaussian[0]) * frequency, 2));
          }};
}

Tensor gains_of(const Field& field, const Poisson& /*poisson*/) {
  return {field.shape, [&](const Shape& index) {
            const double squared = frequency_squared(field, index);
            return squared == 0 ? 0 : -1 / (4 * pi * pi * squared);
          }};
}

Tensor direct_product(const Field& field, const Tensor& gains, const Tensor& input) {
  const auto axes = listed_axes(field.axes, field.shape);
  Tensor spectrum = sum_along(input, axes, -1);
  for (std::size_t at = 0; at < spectrum.values.size(); ++at) spectrum.values[at] *= gains.values[at];
  return sum_along(spectrum, axes, +1).scaled(1.0 / transform_points(field.shape, axes));
}

Tensor direct_convolution(const Tensor& input, const Tensor& kernel, Boundary boundary) {
  return {input.shape, [&](const Shape& index) {
            std::complex<long double> sum = 0;
            for_each_index(whole(kernel.shape), [&](const Shape& tap) {
              Index offset = 0;
              for (std::size_t axis = 0; axis < index.size(); ++axis) {
                const Index centre = (kernel.shape[axis] - 1) / 2;
                const Index source = extended(index[axis] + centre - tap[axis], input.shape[axis], boundary);
                if (source < 0) return;
                offset += source * input.strides[axis];
              }
              sum += input.values[offset] * kernel[tap];
            });
            return Complex(sum);
          }};
}

PowerSpectrum direct_spectrum(const Field& field, const Shells& shells, const Tensor& input) {
  const auto axes = listed_axes(field.axes, field.shape);
  Index shortest = field.shape[axes[0]];
  double coarsest = 0;
  for (std::size_t listed = 0; listed < axes.size(); ++listed) {
    shortest = std::min(shortest, field.shape[axes[listed]]);
    coarsest = std::max(coarsest, spacing_of(field, listed));
  }
  const Index bins = shells.bins > 0 ? shells.bins : std::max<Index>(shortest / 2, 1);
  const double width = 1 / (2 * coarsest * bins);
  const Index points = transform_points(field.shape, axes);
  const Tensor spectrum = sum_along(input, axes, -1).scaled(1.0 / points);

  std::vector<long double> totals(bins + 1);
  PowerSpectrum result{.modes = std::vector<Index>(bins + 1)};
  for_each_index(whole(field.shape), [&](const Shape& index) {
    const double in_widths = std::sqrt(frequency_squared(field, index)) * edge_slack / width;
    const Index shell = std::llround(in_widths);
    if (shell > bins) return;
    totals[shell] += std::norm(spectrum[index]);
    ++result.modes[shell];
  });
  for (Index shell = 0; shell <= bins; ++shell) {
    result.modes[shell] /= count(field.shape) / points;
    result.frequency.push_back(shell * width);
    result.total.push_back(static_cast<double>(totals[shell]));
    result.power.push_back(result.modes[shell] == 0 ? 0 : result.total[shell] / result.modes[shell]);
  }
  return result;
}

double relative_error(const PowerSpectrum& actual, const PowerSpectrum& expected, double least_total) {
  if (actual.modes != expected.modes) return INFINITY;
  return relative_error(as_tensor(actual.frequency), as_tensor(expected.frequency)) +
         relative_error(as_tensor(actual.total), as_tensor(expected.total), least_total) +
         relative_error(as_tensor(actual.power), as_tensor(expected.power), least_total);
}

}  // namespace bigfft::test
