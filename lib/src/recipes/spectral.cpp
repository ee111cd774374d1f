#include <fmt/format.h>

#include <algorithm>

#include <bigfft/errors.hpp>

#include "recipes/parts.hpp"
#include "recipes/recipes.hpp"

namespace bigfft::detail {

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
  check_enum(shells.window, Window::hann, "window");
  const double cycles = shells.max_frequency ? *shells.max_frequency * grid.unit() : 0.5;
  if (!(cycles >= 1e-100 && cycles <= 1e100)) {
    throw InvalidArgument(fmt::format(
        "the maximum frequency must be positive, and between 1e-100 and 1e100 cycles for each step, not {}",
        shells.max_frequency.value_or(0)));
  }
  const double shells_per_cycle = static_cast<double>(bins) / cycles;
  Job job;
  std::vector<int> spectra;
  for (const char* name : {"input", "second input"}) {
    int array = job.input({field.shape, field.type, name});
    if (shells.window == Window::hann) array = job.pointwise({HannWindow(), grid.frequencies()}, {array});
    spectra.push_back(job.transform(array, forward));
    if (!shells.paired) break;
  }
  job.reduce({Binning{bins, 1 / (shells_per_cycle * grid.unit()), shells.paired ? 3 : 1},
              grid.frequencies(shells_per_cycle)},
             spectra);
  return job;
}

PowerSpectrum power_spectrum(const Job& job, const std::vector<double>& sums) {
  const auto& binning = std::get<Binning>(job.reduction()->kind);
  double count = 1;
  for (const FrequencyAxis& axis : job.reduction()->frequencies) count *= static_cast<double>(axis.length);
  const double batches = static_cast<double>(product(job.input_array().shape)) / count;
  PowerSpectrum spectrum;
  for (auto* column : {&spectrum.frequency, &spectrum.power, &spectrum.total})
    column->reserve(binning.bins + 1);
  spectrum.modes.reserve(binning.bins + 1);
  for (Index shell = 0; shell <= binning.bins; ++shell) {
    const auto sum = [&](int column) {
      const Index at = shell * binning.columns + column;
      return (sums[at] + sums[binning.errors_at() + at]) / count / count;
    };
    const double total = sum(0);
    const double modes = std::round(sums[binning.modes_at() + shell] / batches);
    spectrum.frequency.push_back(static_cast<double>(shell) * binning.width);
    spectrum.total.push_back(total);
    spectrum.modes.push_back(static_cast<Index>(modes));
    spectrum.power.push_back(modes > 0 ? total / modes : 0);
    if (binning.columns == 1) continue;
    const double norms = std::sqrt(total) * std::sqrt(sum(1));
    spectrum.total_with.push_back(sum(1));
    spectrum.cross.push_back(sum(2));
    spectrum.correlation.push_back(norms > 0 ? sum(2) / norms : 0);
  }
  return spectrum;
}

}  // namespace bigfft::detail
