#include <algorithm>
#include <cmath>
#include <numbers>
#include <set>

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

/// The kernel rings for some widths of the PSF, so it needs room beyond a PSF that is cropped closely. Any
/// other gets a kernel of its own size, and both then take the same blocks.
Shape projector_taps(const Sharpness& sharpness, Shape taps, const Shape& image) {
  for (std::size_t axis = 0; axis < taps.size(); ++axis) {
    const Index own = std::min(taps[axis], sharpness.taps[axis]);
    const Index rings = own == 1 ? 0 : std::min<Index>(std::lround(4 * sharpness.widths[axis]), image[axis]);
    taps[axis] = 2 * std::max(own / 2, rings) + 1;
  }
  return taps;
}

}  // namespace

Sharpness sharpness_of(const Psf& psf, const Deconvolution& deconvolution) {
  const Shape peak = psf.peak();
  Sharpness sharpness{psf.shape, std::vector<double>(peak.size())};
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

  const auto taps_for = [&](const Sharpness& sharpness) {
    return projector_taps(sharpness, traits.taps, field.shape);
  };
  std::set<Shape> sizes;
  Shape largest(field.shape.size(), 1);
  for (const Sharpness& sharpness : traits.sharpness)
    largest = bounding(std::move(largest), *sizes.insert(taps_for(sharpness)).first);
  const auto centred = [](Index from, Index to) { return AxisMap{from, to, (from - 1) / 2 - (to - 1) / 2}; };

  // A kernel wraps around at its own size. So it is made at that size, and only then padded to the largest.
  std::optional<int> kernels;
  for (const Shape& lengths : sizes) {
    expr::Expr squared;  // The frequency, as a share of the cut-off.
    for (const int axis : axes) {
      const expr::Expr step = of_each([&](const Sharpness& sharpness) {
        return sharpness.widths[axis] / deconvolution.cutoff.value_or(1) / static_cast<double>(lengths[axis]);
      });
      squared = squared + pow(FrequencyAxis{lengths[axis]}.mode(axis) * step, 2);
    }
    std::vector<Transform> forward = forward_transforms(lengths, field.type, axes);
    for (Transform& step : forward) step.shared_by_blocks = true;
    std::vector<Transform> back = undoing(forward);
    for (Transform& step : forward) step.before = centred(traits.taps[step.axis], step.length);
    for (Transform& step : back) step.after = centred(step.length, largest[step.axis]);
    const expr::Expr h = job[job.transform(psf, forward)];
    const expr::Expr r = of_each(regularisation);
    const expr::Expr butterworth =
        1 / sqrt(1 + of_each(damping) * pow(squared, deconvolution.order.value_or(10)));
    const int made = job.transform(
        job.pointwise("back projector", h * ((1 + r) * butterworth / (real(h * conj(h)) + r))), back);
    const expr::Expr has_size =
        of_each([&](const Sharpness& sharpness) { return taps_for(sharpness) == lengths ? 1.0 : 0.0; });
    kernels = kernels ? job.pointwise("back projectors", where(has_size, job[made], job[*kernels])) : made;
  }
  return kernels.value();
}

}  // namespace bigfft::detail
