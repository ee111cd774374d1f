#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include <bigfft/errors.hpp>

#include "recipes/parts.hpp"

namespace bigfft::detail {
namespace {

void check_filter(const Filter& filter) {
  const auto check = [](const std::optional<double>& value, const char* name) {
    if (value && !(std::isfinite(*value) && *value >= 0)) {
      throw InvalidArgument(fmt::format("the {} must be finite and not negative, not {}", name, *value));
    }
  };
  for (const double sigma : filter.gaussian) check(sigma, "gaussian's sigma");
  check(filter.lowpass, "lowpass frequency");
  check(filter.highpass, "highpass frequency");
  const bool has_edges = filter.lowpass || filter.highpass;
  if (filter.gaussian.empty() && !has_edges)
    throw InvalidArgument("`gaussian` or `lowpass` or `highpass` is required");
  if (!filter.gaussian.empty() && has_edges)
    throw InvalidArgument("a filter is either a gaussian, or a lowpass, a highpass or both");
  if (filter.lowpass && filter.highpass && *filter.highpass >= *filter.lowpass) {
    throw InvalidArgument(fmt::format("the band is empty: the highpass {} must be below the lowpass {}",
                                      *filter.highpass, *filter.lowpass));
  }
  if (filter.order < 0) throw InvalidArgument(fmt::format("a filter cannot have the order {}", filter.order));
  if (filter.order > 0 && !has_edges)
    throw InvalidArgument("the order is for a lowpass or a highpass, not a gaussian");
  if (filter.boundary && filter.boundary != Boundary::wrap && filter.boundary != Boundary::reflect)
    throw InvalidArgument("a filter's boundary is wrap or reflect");
}

/// Narrower sigmas than the widest stretch their axes' frequencies less.
GaussianGain gaussian_gain(const Filter& filter, const FieldGrid& grid,
                           std::vector<FrequencyAxis>& frequencies) {
  const std::vector<double> sigmas = for_each_axis(filter.gaussian, grid.axes().size(), "sigmas");
  const double widest = std::ranges::max(sigmas);
  for (std::size_t i = 0; i < sigmas.size() && widest > 0; ++i)
    frequencies[grid.axes()[i]].step *= sigmas[i] / widest;
  return {{}, -2 * std::pow(std::numbers::pi * widest / grid.unit(), 2)};
}

Formula band_gain(const Filter& filter, double unit) {
  const double slack = filter.order > 0 ? 0 : edge_tolerance;
  const auto edge = [&](double frequency) { return std::pow(frequency * unit * (1 + slack), 2); };
  BandGain gain;
  if (filter.highpass) gain.above = edge(*filter.highpass);
  if (filter.lowpass) gain.up_to = edge(*filter.lowpass);
  return filter.order > 0 ? Formula(ButterworthGain{{}, gain.above, gain.up_to, filter.order}) : gain;
}

/// A cut-off above every frequency of the grid is usually a period, or in other units.
void check_cutoffs(const Field& field, const Filter& filter) {
  const FieldGrid grid(field);
  double corner = 0;
  for (std::size_t i = 0; i < grid.axes().size(); ++i) {
    if (field.shape[grid.axes()[i]] > 1) corner = std::hypot(corner, 0.5 / grid.spacing()[i]);
  }
  for (const auto& [name, cutoff] :
       {std::pair("lowpass", filter.lowpass), std::pair("highpass", filter.highpass)}) {
    if (corner == 0 || !cutoff || !std::isfinite(*cutoff) || *cutoff <= corner * (1 + edge_tolerance))
      continue;
    throw InvalidArgument(fmt::format(
        "`{0}` {1} is above every frequency of the grid, which ends at {2:.4g} cycles per {3}; for a period "
        "of {1} give {4:.4g}, and for other units give `spacing`",
        name, *cutoff, corner, field.spacing.empty() ? "cell" : "unit of length", 1 / *cutoff));
  }
}

}  // namespace

Job filter_job(const Field& field, const Filter& filter) {
  const FieldGrid grid(field);
  check_filter(filter);
  check_cutoffs(field, filter);
  // The modes of a line mirrored to twice its length are its cosine transform.
  const bool mirrors = filter.boundary == Boundary::reflect;
  const std::vector<Transform> forward =
      forward_transforms(field.shape, field.type, grid.axes(), {mirrors ? Kind::dct2 : Kind::dft});
  std::vector<FrequencyAxis> frequencies = grid.frequencies();
  for (const int axis : grid.axes()) {
    if (mirrors) frequencies[axis] = {2 * field.shape[axis], frequencies[axis].step / 2};
  }
  const Formula gain = filter.lowpass || filter.highpass ? band_gain(filter, grid.unit())
                                                         : gaussian_gain(filter, grid, frequencies);
  Job job;
  const int spectrum = job.transform(job.input({field.shape, field.type, "input"}), forward);
  job.output(job.transform(job.pointwise({gain, frequencies}, {spectrum}), undoing(forward)));
  return job;
}

}  // namespace bigfft::detail
