#include <algorithm>
#include <cmath>
#include <numbers>

#include "operations/deconvolution/methods.hpp"
#include "operations/shared/basics.hpp"

namespace bigfft::detail {
namespace {

/// From the peak to where the line first falls through half of it. Beyond its ends it is 0.
double half_width(const std::vector<double>& line, Index peak, Index direction) {
  const double half = line[peak] / 2;
  for (Index at = peak;; at += direction) {
    const Index next = at + direction;
    const double beyond = next >= 0 && next < std::ssize(line) ? line[next] : 0;
    if (beyond <= half)
      return static_cast<double>(std::abs(at - peak)) + (line[at] - half) / (line[at] - beyond);
  }
}

/// Of the transfer function, at a frequency along one axis in cycles for each cell.
double gain_at(const Psf& psf, int axis, double frequency) {
  std::complex<double> sum;
  for (Index plane = 0; plane < psf.shape[axis]; ++plane) {
    double light = 0;
    psf.for_each_in(with_range(box_of(psf.shape), axis, plane, plane + 1),
                    [&](Index offset) { light += psf.values[offset]; });
    sum += std::polar(light, 2 * std::numbers::pi * frequency * static_cast<double>(plane));
  }
  return std::abs(sum);
}

/// The kernel rings for some widths of the PSF, so it needs room beyond a PSF that is cropped closely.
Index projector_taps(Index taps, double width, Index image) {
  if (taps == 1) return 1;
  const Index reach = std::max(taps / 2 + std::min<Index>(taps, 12), static_cast<Index>(3 * width));
  return 2 * std::max(taps / 2, std::min(reach, image)) + 1;
}

}  // namespace

Sharpness sharpness_of(const Psf& psf, const Deconvolution& deconvolution) {
  const Shape peak = psf.peak();
  Sharpness sharpness{std::vector<double>(peak.size())};
  const auto axes = static_cast<double>(std::ssize(peak) - std::ranges::count(psf.shape, 1));
  for (int axis = 0; axis < std::ssize(peak); ++axis) {
    if (psf.shape[axis] == 1) continue;
    const std::vector<double> line = psf.line(peak, axis);
    const double width = sharpness.widths[axis] =
        half_width(line, peak[axis], -1) + half_width(line, peak[axis], 1);
    sharpness.gain += gain_at(psf, axis, std::min(0.5, deconvolution.cutoff.value_or(1) / width)) / axes;
  }
  return sharpness;
}

int back_projector(Job& job, int psf, const Field& field, const Deconvolution& deconvolution,
                   const PsfTraits& traits) {
  const std::vector<int> axes = FieldGrid(field).axes();
  // Each PSF's own value, by its channel.
  const auto of_each = [&](const auto& value_for) {
    expr::Expr value = value_for(traits.sharpness[0]);
    for (std::size_t i = 1; i < traits.sharpness.size(); ++i) {
      value = where(equal(expr::index(traits.channel_axis.value()), static_cast<double>(i)),
                    value_for(traits.sharpness[i]), value);
    }
    return value;
  };
  // With less, a widefield PSF's noise takes over within three iterations.
  const auto regularisation = [&](const Sharpness& sharpness) {
    return deconvolution.regularisation.value_or(std::clamp(sharpness.gain, 0.02, 0.1));
  };
  // The Butterworth filter lowers the Wiener filter's gain at the cut-off to the wanted one.
  const auto damping = [&](const Sharpness& sharpness) {
    const double share = deconvolution.cutoff_gain ? sharpness.gain / *deconvolution.cutoff_gain : 1;
    const double lowering = share / (sharpness.gain * sharpness.gain + regularisation(sharpness));
    return std::clamp(lowering * lowering - 1, 1e-30, 1e30);
  };

  Shape lengths = traits.taps;
  expr::Expr squared;  // The frequency, as a share of the cut-off.
  for (const int axis : axes) {
    double widest = 0;
    for (const Sharpness& sharpness : traits.sharpness) widest = std::max(widest, sharpness.widths[axis]);
    const Index n = lengths[axis] = projector_taps(traits.taps[axis], widest, field.shape[axis]);
    const expr::Expr step = of_each([&](const Sharpness& sharpness) {
      return sharpness.widths[axis] / deconvolution.cutoff.value_or(1) / static_cast<double>(n);
    });
    squared = squared + pow(FrequencyAxis{n}.mode(axis) * step, 2);
  }
  std::vector<Transform> forward = forward_transforms(lengths, field.type, axes);
  for (Transform& step : forward) step.shared_by_blocks = true;
  const std::vector<Transform> back = undoing(forward);
  for (Transform& step : forward) {
    const Index taps = traits.taps[step.axis];
    step.before = {taps, step.length, (taps - 1) / 2 - (step.length - 1) / 2};
  }
  const expr::Expr h = job[job.transform(psf, forward)];
  const expr::Expr r = of_each(regularisation);
  const expr::Expr butterworth =
      1 / sqrt(1 + of_each(damping) * pow(squared, deconvolution.order.value_or(10)));
  return job.transform(job.pointwise("back projector", h * ((1 + r) * butterworth / (real(h * conj(h)) + r))),
                       back);
}

}  // namespace bigfft::detail
