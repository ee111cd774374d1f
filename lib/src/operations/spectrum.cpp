#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <numbers>

#include "operations/description.hpp"
#include "operations/shared/basics.hpp"
#include "support/units.hpp"

namespace bigfft::detail {
namespace {

/// Periodic, with a mean square of 1.
expr::Expr hann_window(const Shape& shape, std::vector<int> axes) {
  std::ranges::sort(axes);
  expr::Expr weight = 1;
  for (const int axis : axes) {
    const auto length = static_cast<double>(shape[axis]);
    if (length > 1)
      weight = weight * (pow(sin(std::numbers::pi * expr::index(axis) / length), 2) *
                         std::sqrt(length == 2 ? 2 : 8.0 / 3));
  }
  return weight;
}

/// Each mode's place among the shells, and its count. Then |X|^2 and, with a second spectrum Y, |Y|^2 and Re
/// X conj(Y).
std::vector<expr::Expr> shell_terms(const std::vector<expr::Expr>& spectra,
                                    const std::vector<FrequencyAxis>& frequencies) {
  expr::Expr modes = 1;
  for (int axis = 0; axis < std::ssize(frequencies); ++axis) modes = modes * frequencies[axis].modes(axis);
  const auto term = [&](const expr::Expr& a, const expr::Expr& b) { return modes * real(a * conj(b)); };
  std::vector<expr::Expr> terms{sqrt(squared_frequency(frequencies)) * (1 + edge_tolerance) + 0.5, modes};
  for (const expr::Expr& spectrum : spectra) terms.push_back(term(spectrum, spectrum));
  if (spectra.size() == 2) terms.push_back(term(spectra[0], spectra[1]));
  return terms;
}

Job spectrum_job(const Field& field, const Shells& shells, const Shape& mask_shape) {
  constexpr Index max_bins = Index{1} << 29;
  const FieldGrid grid(field);
  const std::vector<Transform> forward = forward_transforms(field.shape, field.type, grid.axes());
  const Index shortest = std::ranges::min(forward, {}, &Transform::length).length;
  const Index bins = shells.bins != 0 ? shells.bins : std::max<Index>(1, shortest / 2);
  if (bins < 1 || bins > max_bins) {
    throw InvalidArgument(
        fmt::format("cannot make a spectrum with {1} bins; ask for 1 to {0}", max_bins, bins));
  }
  check_enum(shells.window, Window::hann, "window");
  const double cycles = shells.max_frequency ? *shells.max_frequency * grid.unit() : 0.5;
  if (!(cycles >= 1e-100 && cycles <= 1e100)) {
    throw InvalidArgument(fmt::format(
        "the maximum frequency must be positive, and between 1e-100 and 1e100 cycles for each step, not {}",
        shells.max_frequency.value_or(0)));
  }
  const double shells_per_cycle = static_cast<double>(bins) / cycles;
  Job job;
  std::vector<expr::Expr> spectra;
  std::vector fields{job.input({field.shape, field.type, "input"})};
  if (shells.paired) fields.push_back(job.input({field.shape, field.type, "second input"}));
  expr::Expr weight = shells.window == Window::hann ? hann_window(field.shape, grid.axes()) : 1;
  if (shells.masked) weight = weight * job[job.input({mask_shape, field.type, "mask"})];
  for (int array : fields) {
    if (shells.masked || shells.window == Window::hann)
      array = job.pointwise(shells.masked ? "mask" : "Hann window", job[array] * weight);
    spectra.push_back(widened(job[job.transform(array, forward)]));
  }
  Reduce in_shells{.name = "sum in shells", .unit = 1 / (shells_per_cycle * grid.unit())};
  in_shells.reduction.kind = expr::Reduction::Kind::bins;
  in_shells.reduction.bins = bins + 1;
  job.reduce(std::move(in_shells), shell_terms(spectra, grid.frequencies(shells_per_cycle)),
             Array(job.arrays.back()));
  return job;
}

PowerSpectrum power_spectrum(const Job& job, const std::vector<double>& sums) {
  const Reduce& reduce = *job.reductions().at(0);
  const expr::Reduction& binning = reduce.reduction;
  double count = 1;
  for (const int axis : listed(job.transformed_axes()))
    count *= static_cast<double>(job.input_array().shape[axis]);
  const double batches = static_cast<double>(product(job.input_array().shape)) / count;
  PowerSpectrum spectrum;
  for (auto* column : {&spectrum.frequency, &spectrum.power, &spectrum.total}) column->reserve(binning.bins);
  spectrum.modes.reserve(binning.bins);
  for (Index shell = 0; shell < binning.bins; ++shell) {
    const auto sum = [&](int column) {
      const Index at = shell * binning.columns() + column;
      return (sums[at] + sums[binning.errors_at() + at]) / count / count;
    };
    const double total = sum(0);
    const double modes = std::round(sums[binning.counts_at() + shell] / batches);
    spectrum.frequency.push_back(static_cast<double>(shell) * reduce.unit);
    spectrum.total.push_back(total);
    spectrum.modes.push_back(static_cast<Index>(modes));
    spectrum.power.push_back(modes > 0 ? total / modes : 0);
    if (binning.columns() == 1) continue;
    const double norms = std::sqrt(total) * std::sqrt(sum(1));
    spectrum.total_with.push_back(sum(1));
    spectrum.cross.push_back(sum(2));
    spectrum.correlation.push_back(norms > 0 ? sum(2) / norms : 0);
  }
  return spectrum;
}

/// Where the correlation first falls through 0.143, on the straight line between two shells (Rosenthal and
/// Henderson, 2003).
void report_resolution(const std::string& unit, Report& report) {
  const Results& columns = report.results;
  constexpr double threshold = 0.143;
  const auto& frequency = columns.get<std::vector<double>>("frequency");
  const auto& correlation = columns.get<std::vector<double>>("correlation");
  const auto& modes = columns.get<Shape>("modes");
  std::size_t above = 0;
  std::size_t below = 1;
  for (; below < modes.size(); ++below) {
    if (modes[below] == 0) continue;
    if (correlation[below] < threshold && above > 0) break;
    if (correlation[below] >= threshold) above = below;
  }
  if (above == 0) {
    report.messages.emplace_back("the shell correlation never reaches 0.143, so there is no resolution");
    return;
  }
  const bool falls = below < modes.size();
  const double resolution =
      1 / (falls ? std::lerp(frequency[above], frequency[below],
                             (correlation[above] - threshold) / (correlation[above] - correlation[below]))
                 : frequency[above]);
  report.messages.push_back(
      fmt::format("the resolution at 0.143 is {:.4g} {}{}", resolution,
                  unit.empty()     ? "in the unit of the spacing"
                  : unit == "cell" ? "cells"
                                   : unit,
                  falls ? "" : " or better: the correlation stays above that to the last shell"));
  report.results.push_back({.name = "resolution", .value = resolution, .unit = unit});
}

/// `unit` is that of a length.
void report_shells(const std::string& unit, const Job& job, const std::vector<double>& sums, Report& report) {
  const bool is_paired = job.reductions().at(0)->reduction.columns() > 1;
  PowerSpectrum shells = power_spectrum(job, sums);
  if (!std::isfinite(shells.frequency.back()))
    throw InvalidArgument("the frequencies overflow even in double precision; use a larger `spacing`");
  const auto add = [&](const char* name, auto& column) {
    if (!column.empty()) report.results.push_back({name, std::move(column)});
  };
  add("frequency", shells.frequency);
  if (!unit.empty()) report.results.back().unit = "1/" + unit;
  add("power", shells.power);
  add("total", shells.total);
  add("modes", shells.modes);
  add("total_with", shells.total_with);
  add("cross", shells.cross);
  add("correlation", shells.correlation);
  if (is_paired) report_resolution(unit, report);
}

Recipe spectrum_recipe(const Shells& shells, const Subject& subject) {
  const Shape& mask_shape = subject.mask_shape.empty() ? subject.field.shape : subject.mask_shape;
  Recipe recipe = recipe_of(spectrum_job(subject.field, shells, mask_shape));
  const std::string unit = subject.field.spacing.empty() ? "cell"
                           : subject.unit == "degrees"
                               ? "degree"
                               : unit_symbol(subject.unit.substr(0, subject.unit.find(" since ")));
  recipe.call.conclude = std::bind_front(report_shells, unit);
  return recipe;
}

}  // namespace

Description describe_spectrum() {
  return described(
      spectrum_recipe,
      {.summary = "Take the power spectrum in shells of frequency",
       .example = "--in half1.mrc --with half2.mrc --plot fsc.svg",
       .parameters = {parameter("bins", &Shells::bins, "N",
                                "the last shell (default: half the shortest transformed axis)")
                          .within(1, std::numeric_limits<int>::max()),
                      parameter("window", &Shells::window, "NAME",
                                "none (default), or hann for data that is not periodic")
                          .among({"none", "hann"}),
                      parameter("max_frequency", &Shells::max_frequency, "F",
                                "the last shell's frequency (default: Nyquist)"),
                      second_field(
                          "with", &Shells::paired,
                          "a second array, for the cross-spectrum and the Fourier shell correlation"),
                      mask_field("mask", &Shells::masked,
                                 "an array like the input or one batch, by which the inputs are multiplied")},
       .spacing = Description::Spacing::file,
       .output = Description::Output::table});
}

}  // namespace bigfft::detail
