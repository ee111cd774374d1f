#include <algorithm>

#include "geometry/fast_size.hpp"
#include "operations/deconvolution/methods.hpp"
#include "operations/shared/basics.hpp"

namespace bigfft::detail {

Index wiener_period(Index length, Index taps, Boundary boundary) {
  if (boundary == Boundary::wrap || taps == 1) return length;
  // The filter reaches further than the PSF does, but has died away at twice its length.
  const Index margin = 2 * taps;
  if (boundary == Boundary::zero) return fast_size_above(length + margin);
  return std::min(2 * length, fast_size_above(length + 2 * margin));
}

Job wiener_filter(const Field& field, const Deconvolution& deconvolution, const PsfTraits& traits) {
  const std::vector<int> axes = FieldGrid(field).axes();
  const Boundary boundary = deconvolution.boundary;
  Shape periods = field.shape;
  for (const int axis : axes) periods[axis] = wiener_period(field.shape[axis], traits.taps[axis], boundary);
  check_shape(periods, "padded shape");
  std::vector<Transform> of_image = forward_transforms(periods, field.type, axes);
  std::vector<Transform> of_psf = of_image;
  std::vector<Transform> back = undoing(of_image);
  const auto lead = [&](int axis) { return (periods[axis] - field.shape[axis]) / 2; };
  for (Transform& step : of_image)
    step.before = {field.shape[step.axis], step.length, -lead(step.axis), boundary};
  for (Transform& step : of_psf) step.before.from = traits.taps[step.axis];
  for (Transform& step : back) {
    const Index centre = (traits.taps[step.axis] - 1) / 2;
    step.after = {step.length, field.shape[step.axis], lead(step.axis) - centre, Boundary::wrap};
  }

  Job job;
  int image = job.input({field.shape, field.type, "input"});
  const int psf = job.input({traits.stacked(traits.taps, field), field.type, "PSF"});
  const expr::Expr h = job[job.transform(psf, of_psf)];
  if (deconvolution.background != 0) image = job.pointwise("light", job[image] - deconvolution.background);
  const expr::Expr gain = conj(h) / (real(h * conj(h)) + deconvolution.regularisation.value_or(0.01));
  const int spectrum = job.transform(image, of_image);
  job.output(job.transform(job.pointwise("Wiener filter", job[spectrum] * gain), back));
  return job;
}

}  // namespace bigfft::detail
