#include "schedule/recipes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numbers>

#include <bigfft/errors.hpp>

#include "schedule/fast_size.hpp"
#include "support/text.hpp"

namespace bigfft::detail {
namespace {

template <class Enum>
void check_enum(Enum value, Enum last, const char* what) {
  if (value < Enum{} || value > last) {
    throw InvalidArgument(fmt::format("{} is not a valid {}", static_cast<int>(value), what));
  }
}

/// Unmapped forward steps: the real one first, then from the innermost axis outwards.
std::vector<AxisStep> plain_steps(const Shape& lengths, Type type, std::vector<int> axes) {
  check_enum(type, Type::complex128, "type");
  const int halved = is_complex(type) ? -1 : axes.back();
  std::ranges::sort(axes,
                    [&](int a, int b) { return std::pair(a == halved, a) > std::pair(b == halved, b); });
  std::vector<AxisStep> steps;
  for (const int axis : axes) {
    const Index length = lengths[axis];
    const Index modes = axis == halved ? length / 2 + 1 : length;
    steps.push_back({axis, length, axis == halved, {length, length}, {modes, modes}});
  }
  return steps;
}

std::vector<AxisStep> mirrored(std::vector<AxisStep> steps) {
  std::ranges::reverse(steps);
  for (AxisStep& step : steps) std::swap(step.before, step.after);
  return steps;
}

double points(const std::vector<AxisStep>& steps) {
  double count = 1;
  for (const AxisStep& step : steps) count *= static_cast<double>(step.length);
  return count;
}

void resize_input(std::vector<AxisStep>& steps, const Problem& problem) {
  check_shape(problem.resize_from, "input's shape");
  Shape expected = problem.shape;
  for (AxisStep& step : steps) {
    if (problem.resize_from.size() != expected.size()) break;
    step.before.from = expected[step.axis] = problem.resize_from[step.axis];
  }
  if (expected != problem.resize_from) {
    throw InvalidArgument(fmt::format("cannot resize {} to {}: only the transformed axes may differ",
                                      shape_text(problem.resize_from), shape_text(problem.shape)));
  }
  for (const AxisStep& step : steps) expected[step.axis] = std::max(step.before.from, step.length);
  check_shape(expected, "padded shape");
}

/// One grid step for each of `axes`.
std::vector<double> checked_spacing(const Field& field, const std::vector<int>& axes) {
  std::vector<double> spacing = field.spacing;
  if (spacing.size() <= 1) spacing.assign(axes.size(), spacing.empty() ? 1 : spacing[0]);
  if (spacing.size() != axes.size()) {
    throw InvalidArgument(
        fmt::format("the spacing has {} values for {} transformed axes; give one, or one for each",
                    spacing.size(), axes.size()));
  }
  for (const double step : spacing) {
    if (!std::isnormal(step) || step < 0) {
      throw InvalidArgument(fmt::format("the spacing must be positive and finite, not {}", step));
    }
  }
  return spacing;
}

/// Frequencies in units of 1 / (scale * the widest spacing), so that no spacing overflows their squares.
std::vector<FrequencyAxis> frequency_axes(const Field& field, const std::vector<int>& axes,
                                          const std::vector<double>& spacing, double scale) {
  std::vector<FrequencyAxis> frequencies(field.shape.size());
  for (std::size_t i = 0; i < axes.size(); ++i) {
    const Index length = field.shape[axes[i]];
    const double step = scale * (std::ranges::max(spacing) / spacing[i]) / static_cast<double>(length);
    frequencies[axes[i]] = {length, step, !is_complex(field.type) && i + 1 == axes.size()};
  }
  return frequencies;
}

Gain filter_gain(const Filter& filter, double unit) {
  const auto check = [](const std::optional<double>& value, const char* name) {
    if (value && !(std::isfinite(*value) && *value >= 0)) {
      throw InvalidArgument(fmt::format("the {} must be finite and not negative, not {}", name, *value));
    }
  };
  check(filter.gaussian, "gaussian's sigma");
  check(filter.lowpass, "lowpass frequency");
  check(filter.highpass, "highpass frequency");
  if (filter.gaussian.has_value() == (filter.lowpass || filter.highpass)) {
    throw InvalidArgument("a filter is either a gaussian, or a lowpass, a highpass or both");
  }
  if (filter.gaussian) {
    return {.kind = Gain::Kind::gaussian,
            .exponent = -2 * std::pow(std::numbers::pi * *filter.gaussian / unit, 2)};
  }
  if (filter.lowpass && filter.highpass && *filter.highpass >= *filter.lowpass) {
    throw InvalidArgument(fmt::format("the band is empty: the highpass {} must be below the lowpass {}",
                                      *filter.highpass, *filter.lowpass));
  }
  const auto edge = [&](double frequency) { return std::pow(frequency * unit * (1 + edge_tolerance), 2); };
  Gain gain{.kind = Gain::Kind::band};
  if (filter.highpass) gain.above = edge(*filter.highpass);
  if (filter.lowpass) gain.up_to = edge(*filter.lowpass);
  return gain;
}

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

Steps convolution_steps(const Field& field, const std::vector<int>& axes, const Convolution& convolution) {
  check_enum(convolution.boundary, Boundary::reflect, "boundary");
  const Type kernel_type = kernel_type_of(field, convolution);
  const Shape kernel = full_kernel_shape(field, axes, convolution.kernel_shape);
  const auto padding = [&](int axis) {
    return padding_for(field.shape[axis], kernel[axis], convolution.boundary);
  };
  Shape lengths = field.shape;
  for (const int axis : axes) lengths[axis] = padding(axis).length;
  check_shape(lengths, "padded shape");

  Steps steps{.input_type = is_complex(field.type) ? field.type : kernel_type, .middle = Product{kernel}};
  steps.forward = plain_steps(lengths, steps.input_type, axes);
  steps.inverse = mirrored(steps.forward);
  for (AxisStep& step : steps.forward) {
    step.before = {field.shape[step.axis], step.length, -padding(step.axis).lead, convolution.boundary};
  }
  for (AxisStep& step : steps.inverse) {
    const Index centre = padding(step.axis).lead + (kernel[step.axis] - 1) / 2;
    step.after = {step.length, field.shape[step.axis], centre, Boundary::wrap};
  }
  steps.scale = 1 / points(steps.forward);
  return steps;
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

Steps transform_steps(const Problem& problem, bool shifted) {
  check_shape(problem.shape);
  check_enum(problem.direction, Direction::inverse, "direction");
  check_enum(problem.norm, Norm::forward, "norm");
  const bool inverse = problem.direction == Direction::inverse;
  std::vector<AxisStep> list =
      plain_steps(problem.shape, problem.type, checked_axes(problem.axes, problem.shape));
  if (inverse) list = mirrored(list);
  if (!problem.resize_from.empty()) resize_input(list, problem);
  for (AxisStep& step : list) {
    if (!shifted || step.real) continue;
    AxisMap& map = inverse ? step.before : step.after;
    map = {map.from, map.to, inverse ? map.from / 2 : -(map.from / 2), Boundary::wrap, map.from};
  }

  Steps steps{.input_type = inverse ? complex_of(problem.type) : problem.type};
  if (problem.norm == Norm::ortho) steps.scale = 1 / std::sqrt(points(list));
  if (problem.norm == (inverse ? Norm::backward : Norm::forward)) steps.scale = 1 / points(list);
  (inverse ? steps.inverse : steps.forward) = std::move(list);
  return steps;
}

Steps operation_steps(const Field& field, const Operation& operation) {
  check_shape(field.shape);
  const std::vector<int> axes = checked_axes(field.axes, field.shape);
  const std::vector<double> spacing = checked_spacing(field, axes);
  if (const auto* convolution = std::get_if<Convolution>(&operation)) {
    return convolution_steps(field, axes, *convolution);
  }
  Steps steps{.input_type = field.type, .forward = plain_steps(field.shape, field.type, axes)};
  steps.frequencies = frequency_axes(field, axes, spacing, 1);
  steps.inverse = mirrored(steps.forward);
  steps.scale = 1 / points(steps.forward);

  const double unit = std::ranges::max(spacing);
  if (const auto* filter = std::get_if<Filter>(&operation)) {
    steps.middle = filter_gain(*filter, unit);
  } else if (const auto* callback = std::get_if<Operator>(&operation)) {
    if (!*callback) throw InvalidArgument("the operator is an empty function");
    steps.middle = *callback;
  } else {
    steps.middle =
        Gain{.kind = Gain::Kind::poisson, .numerator = -std::pow(unit / (2 * std::numbers::pi), 2)};
  }
  return steps;
}

Steps spectrum_steps(const Field& field, const Shells& shells) {
  constexpr Index max_bins = Index{1} << 29;
  check_shape(field.shape);
  const std::vector<int> axes = checked_axes(field.axes, field.shape);
  const std::vector<double> spacing = checked_spacing(field, axes);
  Steps steps{.input_type = field.type, .forward = plain_steps(field.shape, field.type, axes)};
  const Index shortest = std::ranges::min(steps.forward, {}, &AxisStep::length).length;
  const Index bins = shells.bins != 0 ? shells.bins : std::max<Index>(1, shortest / 2);
  if (bins < 1 || bins > max_bins) {
    throw InvalidArgument(
        fmt::format("cannot make a spectrum with {1} bins; ask for 1 to {0}", max_bins, bins));
  }
  const auto shells_per_cycle = static_cast<double>(2 * bins);
  steps.middle = Binning{bins, 1 / (shells_per_cycle * std::ranges::max(spacing))};
  steps.frequencies = frequency_axes(field, axes, spacing, shells_per_cycle);
  return steps;
}

PowerSpectrum power_spectrum(const Steps& steps, const Shape& shape, const std::vector<double>& sums) {
  const auto& binning = std::get<Binning>(steps.middle);
  const double count = points(steps.forward);
  const double batches = static_cast<double>(product(shape)) / count;
  PowerSpectrum spectrum;
  for (auto* column : {&spectrum.frequency, &spectrum.power, &spectrum.total})
    column->reserve(binning.bins + 1);
  spectrum.modes.reserve(binning.bins + 1);
  for (Index shell = 0; shell <= binning.bins; ++shell) {
    const double total = (sums[shell] + sums[binning.errors_at() + shell]) / count / count;
    const double modes = std::round(sums[binning.modes_at() + shell] / batches);
    spectrum.frequency.push_back(static_cast<double>(shell) * binning.width);
    spectrum.total.push_back(total);
    spectrum.modes.push_back(static_cast<Index>(modes));
    spectrum.power.push_back(modes > 0 ? total / modes : 0);
  }
  return spectrum;
}

}  // namespace bigfft::detail
