#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "operations/description.hpp"
#include "operations/shared/basics.hpp"
#include "support/units.hpp"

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
  if (filter.skip_missing && has_edges)
    throw InvalidArgument("only a gaussian can skip missing cells; on files, fill them with `missing` mean");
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
    if (!filter.unit.empty()) {
      throw InvalidArgument(
          fmt::format("`{0}` {1:.6g} {2} is shorter than every period of the grid, which ends at {3:.4g} {2}",
                      name, 1 / *cutoff, unit_symbol(filter.unit), 1 / corner));
    }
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
  const int input = job.input({field.shape, field.type, "input"});
  const char* name = !is_band ? "Gaussian gain" : filter.order > 0 ? "Butterworth gain" : "band gain";
  const auto filtered = [&](int array) {
    const int spectrum = job.transform(array, forward);
    return job.transform(job.pointwise(name, job[spectrum] * gain), undoing(forward));
  };
  if (!filter.skip_missing) {
    job.output(filtered(input));
    return job;
  }
  const expr::Expr is_valid = equal(job[input], job[input]);
  const std::vector<int> parts =
      job.pointwise("separation of the holes", {where(is_valid, job[input], 0), is_valid},
                    {{field.shape, field.type}, {field.shape, field.type}});
  const int values = filtered(parts[0]);
  const int weights = filtered(parts[1]);
  const expr::Expr mean = job[values] / real(job[weights]);
  // An overflow must not pass for a hole.
  job.output(job.pointwise("division by the weights",
                           where(is_valid, where(equal(mean, mean), mean, HUGE_VAL), NAN)));
  return job;
}

Recipe filter_recipe(const Filter& given, const Subject& subject) {
  Filter filter = given;
  const Boundary boundary = given.boundary ? *given.boundary : subject.default_edges();
  filter.boundary = boundary;
  filter.skip_missing |= subject.skips_holes;
  Field field = subject.field;
  if (!filter.unit.empty()) field.spacing = subject.spacing_in(filter.unit);
  Recipe recipe = recipe_of(filter_job(field, filter));
  recipe.choices = {edges_text(boundary)};
  recipe.keeps_holes = filter.skip_missing;
  return recipe;
}

void read_sigmas(Filter& filter, std::string_view text) {
  Measures sigmas = parse_measures(text);
  filter.gaussian = std::move(sigmas.values);
  filter.unit = std::move(sigmas.unit);
}

/// A bare number is a frequency, and a length is a period.
void read_cutoff(Filter& filter, std::optional<double>& cutoff, bool has_other, std::string_view text) {
  const Measures given = parse_measures(text);
  if (given.values.size() != 1)
    throw InvalidArgument("expected a finite number, such as 0.25, or a period such as 8A");
  if (!has_other) filter.unit = given.unit;
  const auto values = measures_in(given, filter.unit);
  if (!values)
    throw InvalidArgument("the two cut-offs must both be bare frequencies, or periods in units that convert");
  if (!given.unit.empty() && !std::isnormal(1 / values->front()))
    throw InvalidArgument("a period must be above 0");
  cutoff = given.unit.empty() ? values->front() : 1 / values->front();
}

/// The parameter takes a unit too.
template <class Read>
Setter with_unit(Setter setter, Read read) {
  setter.read = [read](void* settings, std::string_view text, const Setter& /*self*/) {
    read(*static_cast<Filter*>(settings), text);
  };
  return setter;
}

/// A sigma for every axis, or for all that are longer than 1, says which are smoothed: those with one above
/// 0.
std::vector<int> smoothed_axes(void* settings, Subject& subject) {
  Field& field = subject.field;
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
           {with_unit(parameter("gaussian", &Filter::gaussian, "SIGMA",
                                "smooth with a Gaussian of this width, in cells, in the units of `spacing`, "
                                "or for a file as in 0.5um; or one for "
                                "each axis, as in 4,1,1"),
                      read_sigmas)
                .for_each_axis()
                .measuring(Setter::Unit::length),
            with_unit(parameter("lowpass", &Filter::lowpass, "F",
                                "keep frequencies up to F, in cycles per cell or per unit of `spacing`; or "
                                "for a file a period, as in 8A"),
                      [](Filter& filter, std::string_view text) {
                        read_cutoff(filter, filter.lowpass, filter.highpass.has_value(), text);
                      })
                .measuring(Setter::Unit::frequency),
            with_unit(parameter("highpass", &Filter::highpass, "F",
                                "keep frequencies above F; with `lowpass`, a band"),
                      [](Filter& filter, std::string_view text) {
                        read_cutoff(filter, filter.highpass, filter.lowpass.has_value(), text);
                      })
                .measuring(Setter::Unit::frequency),
            parameter("order", &Filter::order, "N",
                      "give `lowpass` and `highpass` soft Butterworth edges of this order")
                .within(1, 1000),
            parameter(
                "boundary", &Filter::boundary, "NAME",
                "extends the input: wrap or reflect (default: reflect for TIFF and OME-Zarr, else wrap)")
                .among(boundary_names),
            flag("skip_missing", &Filter::skip_missing,
                 "for a Gaussian: leave out the cells that are NaN, and keep them NaN")
                .on_arrays_only()},
       .spacing = Description::Spacing::cells,
       .output = Description::Output::same_quantity,
       .implied_axes = smoothed_axes});
}

}  // namespace bigfft::detail
