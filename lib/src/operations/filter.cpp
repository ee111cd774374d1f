#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "operations/description.hpp"
#include "operations/shared/basics.hpp"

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
expr::Expr gaussian_gain(const Filter& filter, const FieldGrid& grid,
                         std::vector<FrequencyAxis> frequencies) {
  const std::vector<double> sigmas = for_each_axis(filter.gaussian, grid.axes().size(), "sigmas");
  const double widest = std::ranges::max(sigmas);
  for (std::size_t i = 0; i < sigmas.size() && widest > 0; ++i)
    frequencies[grid.axes()[i]].step *= sigmas[i] / widest;
  const double exponent = -2 * std::pow(std::numbers::pi * widest / grid.unit(), 2);
  expr::Expr gain = 1;
  for (int axis = 0; axis < std::ssize(frequencies); ++axis) {
    const expr::Expr f2 = frequencies[axis].squared(axis);
    gain = gain * where(f2 > 0, exp(exponent * f2), 1);
  }
  return gain;
}

expr::Expr band_gain(const Filter& filter, double unit, const expr::Expr& f2) {
  const double slack = filter.order > 0 ? 0 : edge_tolerance;
  const auto edge = [&](double frequency) { return std::pow(frequency * unit * (1 + slack), 2); };
  if (filter.order == 0)
    return (filter.highpass ? f2 > edge(*filter.highpass) : 1) &
           (filter.lowpass ? f2 <= edge(*filter.lowpass) : 1);
  const auto soft_edge = [&](const expr::Expr& ratio) { return 1 / (1 + pow(ratio, filter.order)); };
  const expr::Expr gain = (filter.lowpass ? soft_edge(f2 / edge(*filter.lowpass)) : 1) *
                          (filter.highpass ? soft_edge(edge(*filter.highpass) / f2) : 1);
  return where(equal(f2, 0), filter.highpass ? 0 : 1, gain);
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
  const bool is_band = filter.lowpass || filter.highpass;
  expr::Expr gain = is_band ? band_gain(filter, grid.unit(), squared_frequency(frequencies))
                            : gaussian_gain(filter, grid, frequencies);
  // Smaller gains would give subnormal numbers, on which a CPU crawls.
  if (!is_band || filter.order > 0) gain = where(gain < (is_double(field.type) ? 1e-100 : 1e-20), 0, gain);
  Job job;
  const int spectrum = job.transform(job.input({field.shape, field.type, "input"}), forward);
  const char* name = !is_band ? "Gaussian gain" : filter.order > 0 ? "Butterworth gain" : "band gain";
  job.output(job.transform(job.pointwise(name, job[spectrum] * gain), undoing(forward)));
  return job;
}

Recipe filter_recipe(const Filter& given, const Subject& subject) {
  Filter filter = given;
  const Boundary boundary = given.boundary ? *given.boundary : subject.default_edges();
  filter.boundary = boundary;
  Recipe recipe = recipe_of(filter_job(subject.field, filter));
  recipe.choices = {edges_text(boundary)};
  return recipe;
}

/// A sigma for every axis, or for all that are longer than 1, says which are smoothed: those with one above
/// 0.
std::vector<int> smoothed_axes(void* settings, Field& field) {
  std::vector<double>& sigmas = static_cast<Filter*>(settings)->gaussian;
  std::vector<int> axes;
  for (int axis = 0; axis < std::ssize(field.shape); ++axis) {
    if (field.shape[axis] > 1 || sigmas.size() == field.shape.size()) axes.push_back(axis);
  }
  if (sigmas.size() < 2 || axes.size() != sigmas.size()) return {};
  if (axes == field.axes && axes.size() <= 3) return axes;
  const bool has_step_for_each = field.spacing.size() == axes.size();
  for (std::ptrdiff_t i = std::ssize(axes) - 1; i >= 0 && axes.size() > 1; --i) {
    if (sigmas[i] != 0 && field.shape[axes[i]] > 1) continue;
    if (has_step_for_each) field.spacing.erase(field.spacing.begin() + i);
    sigmas.erase(sigmas.begin() + i);
    axes.erase(axes.begin() + i);
  }
  return axes;
}

}  // namespace

Description describe_filter() {
  return described(
      filter_recipe,
      {.summary = "Apply a Gaussian, low-pass, high-pass or band filter",
       .example = "--in cells.tif --gaussian 2",
       .parameters =
           {parameter("gaussian", &Filter::gaussian, "SIGMA",
                      "smooth with a Gaussian of this width, in cells or the units of `spacing`; or one for "
                      "each axis, as in 4,1,1")
                .for_each_axis()
                .measuring(Setter::Unit::length),
            parameter("lowpass", &Filter::lowpass, "F",
                      "keep frequencies up to F, in cycles per cell or per unit of `spacing`")
                .measuring(Setter::Unit::frequency),
            parameter("highpass", &Filter::highpass, "F", "keep frequencies above F; with `lowpass`, a band")
                .measuring(Setter::Unit::frequency),
            parameter("order", &Filter::order, "N",
                      "give `lowpass` and `highpass` soft Butterworth edges of this order")
                .within(1, 1000),
            parameter(
                "boundary", &Filter::boundary, "NAME",
                "extends the input: wrap or reflect (default: reflect for TIFF and OME-Zarr, else wrap)")
                .among(boundary_names)},
       .spacing = Description::Spacing::cells,
       .output = Description::Output::same_quantity,
       .implied_axes = smoothed_axes});
}

}  // namespace bigfft::detail
