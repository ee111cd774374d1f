#include <fmt/format.h>

#include <algorithm>
#include <numbers>

#include <bigfft/errors.hpp>

#include "recipes/parts.hpp"
#include "recipes/recipes.hpp"

namespace bigfft::detail {
namespace {

Formula filter_gain(const Filter& filter, double unit) {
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
  if (filter.gaussian) return GaussianGain{{}, -2 * std::pow(std::numbers::pi * *filter.gaussian / unit, 2)};
  if (filter.lowpass && filter.highpass && *filter.highpass >= *filter.lowpass) {
    throw InvalidArgument(fmt::format("the band is empty: the highpass {} must be below the lowpass {}",
                                      *filter.highpass, *filter.lowpass));
  }
  const auto edge = [&](double frequency) { return std::pow(frequency * unit * (1 + edge_tolerance), 2); };
  BandGain gain;
  if (filter.highpass) gain.above = edge(*filter.highpass);
  if (filter.lowpass) gain.up_to = edge(*filter.lowpass);
  return gain;
}

Map operator_step(const Field& field, const Operator& function) {
  if (!function) throw InvalidArgument("the operator is an empty function");
  return {.name = "operator",
          .function = [function](const auto& /*in*/, const auto& out) { function(out[0]); },
          .whole_axes = checked_whole_axes(field.whole_axes, field.shape),
          .in_place = true};
}

}  // namespace

Job operation_job(const Field& field, const Operation& operation) {
  if (const auto* convolution = std::get_if<Convolution>(&operation))
    return convolution_job(field, *convolution);
  if (const auto* poisson = std::get_if<Poisson>(&operation)) return poisson_job(field, *poisson);
  const FieldGrid grid(field);
  const std::vector<Transform> forward = forward_transforms(field.shape, field.type, grid.axes());
  Job job;
  int spectrum = job.transform(job.input({field.shape, field.type, "input"}), forward);
  if (const auto* function = std::get_if<Operator>(&operation)) {
    spectrum = job.map(operator_step(field, *function), {spectrum}, 1)[0];
  } else {
    spectrum = job.pointwise({filter_gain(std::get<Filter>(operation), grid.unit()), grid.frequencies()},
                             {spectrum});
  }
  job.output(job.transform(spectrum, undoing(forward)));
  return job;
}

Job spectrum_job(const Field& field, const Shells& shells) {
  constexpr Index max_bins = Index{1} << 29;
  const FieldGrid grid(field);
  const std::vector<Transform> forward = forward_transforms(field.shape, field.type, grid.axes());
  const Index shortest = std::ranges::min(forward, {}, &Transform::length).length;
  const Index bins = shells.bins != 0 ? shells.bins : std::max<Index>(1, shortest / 2);
  if (bins < 1 || bins > max_bins) {
    throw InvalidArgument(
        fmt::format("cannot make a spectrum with {1} bins; ask for 1 to {0}", max_bins, bins));
  }
  const auto shells_per_cycle = static_cast<double>(2 * bins);
  Job job;
  job.reduce({{bins, 1 / (shells_per_cycle * grid.unit())}, grid.frequencies(shells_per_cycle)},
             job.transform(job.input({field.shape, field.type, "input"}), forward));
  return job;
}

PowerSpectrum power_spectrum(const Job& job, const std::vector<double>& sums) {
  const Binning& binning = job.reduction()->binning;
  double count = 1;
  for (const Transform& transform : job.transforms()) count *= static_cast<double>(transform.length);
  const double batches = static_cast<double>(product(job.input_array().shape)) / count;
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
