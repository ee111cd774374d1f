#include "operations/deconvolution/methods.hpp"
#include "operations/shared/convolution_steps.hpp"

namespace bigfft::detail {
namespace {

class Iterations {
 public:
  Iterations(const Field& field, const Deconvolution& deconvolution, const PsfTraits& traits)
      : field_(field), deconvolution_(deconvolution), traits_(traits), blur_(steps_for(traits.taps)) {
    light_ = job_[job_.input({field.shape, field.type, "input"})] - deconvolution.background;
    psf_ = job_.input({traits.stacked(traits.taps, field), field.type, "PSF"});
    spectrum_ = blur_.transform_kernel(job_, psf_);
    if (traits.least_inside < least_share_) {
      // Where next to none of the PSF falls inside the image, the ratio's rounding would spoil all others.
      const int share = blur_.apply(job_, ones(field.shape), spectrum_);
      light_ = job_[job_.pointwise("lit pixels", (job_[share] >= least_share_) * light_)];
    }
    light_ = where(light_ < 0, 0, light_);
  }

  Job plain() && {
    weigh_edges();
    // The first update cancels the level of a flat start, so no pass is spent on the image's mean.
    const int estimate = job_.carry(ones(field_.shape));
    job_.begin_loop({deconvolution_.iterations});
    return finish({job_.pointwise("update", updated(estimate))});
  }

  /// Each update starts from a point beyond the last estimate, along the last change. Biggs and Andrews
  /// measure how far from the last two updates, and that share climbs towards 1 much as this fixed one does.
  /// Fixed, it needs no sums and no copy of an update, so batches stay apart and a stopped run can continue.
  Job accelerated() && {
    weigh_edges();
    const int estimate = job_.carry(ones(field_.shape));
    const int ahead = job_.carry(ones(field_.shape));
    const expr::Expr round = expr::number(job_.numbers++);
    job_.begin_loop({.rounds = deconvolution_.iterations,
                     .numbers = {0},
                     .start = expr::Formula({expr::Expr(0)}),
                     .next = expr::Formula({round + 1})});
    const expr::Expr next = updated(ahead);
    // A value that reached 0 could never recover.
    const expr::Expr beyond = maximum(next + round / (round + 2) * (next - job_[estimate]), 0.25 * next);
    const Array like{field_.shape, field_.type};
    return finish(job_.pointwise("update", {next, beyond}, {like, like}));
  }

  Job wiener_butterworth() && {
    const int kernel = back_projector(job_, psf_, field_, deconvolution_, traits_);
    Shape taps = job_.arrays[kernel].shape;
    if (traits_.channel_axis) taps[*traits_.channel_axis] = 1;
    // The start is one plain update. From a flat one, the kernel's negative lobes would leave black rings.
    const expr::Expr smooth =
        job_[blur_.apply_transpose(job_, job_.pointwise("light", light_), spectrum_, 0)];
    const int estimate = job_.carry(job_.pointwise("start", without_traces(smooth)));
    const ConvolutionSteps back = steps_for(taps);
    const int kernel_spectrum = back.transform_kernel(job_, kernel);
    job_.begin_loop({deconvolution_.iterations});
    // Beside a bright spot the ratio swings far, and the lobes would carry that into the spot. Less 1, zeros
    // beyond the edges ask for no change.
    const int excess = job_.pointwise("ratio", minimum(maximum(ratio_for(estimate), 0.5), 4) - 1);
    const expr::Expr factor = 1 + job_[back.apply_transpose(job_, excess, kernel_spectrum, 0)];
    // The lobes can make it negative, and a value that reached 0 could never recover.
    const int next = job_.pointwise("update", without_traces(maximum(factor, 0.2) * job_[estimate]));
    job_.end_loop({next});
    // Those bounds add light, and a plain update restores the image's own.
    weigh_edges();
    job_.output(job_.pointwise("update", updated(next)));
    return std::move(job_);
  }

 private:
  ConvolutionSteps steps_for(const Shape& taps) const {
    ConvolutionSteps steps(field_, taps, deconvolution_.boundary, "PSF");
    steps.scale_forward();
    return steps;
  }

  int ones(const Shape& shape) { return job_.pointwise("flat start", {1}, {{shape, field_.type}})[0]; }

  /// The transpose of ones is ones too, unless mirrored edges meet a lopsided PSF. A PSF's batches share it.
  void weigh_edges() {
    if (traits_.lopsided == 0) return;
    Shape batch(field_.shape.size(), 1);
    for (const int axis : listed(job_.transformed_axes())) batch[axis] = field_.shape[axis];
    weights_ = blur_.apply_transpose(job_, ones(traits_.stacked(batch, field_)), spectrum_, traits_.lopsided);
  }

  expr::Expr ratio_for(int estimate) {
    const expr::Expr blurred = job_[blur_.apply(job_, estimate, spectrum_)];
    // Only rounding makes that negative, and where it is 0 no light of the estimate arrives to be corrected.
    return where(blurred <= 0, 0, light_ / blurred);
  }

  /// A fading value would stay the least subnormal number for good, and a CPU is slow on those.
  expr::Expr without_traces(const expr::Expr& value) const {
    return where(value < (is_double(field_.type) ? 1e-320 : 1e-42), 0, value);
  }

  expr::Expr updated(int estimate) {
    const int ratio = job_.pointwise("ratio", ratio_for(estimate));
    expr::Expr factor = job_[blur_.apply_transpose(job_, ratio, spectrum_, traits_.lopsided)];
    if (weights_) factor = where(job_[*weights_] >= least_share_, factor / job_[*weights_], 0);
    return without_traces(factor * job_[estimate]);
  }

  /// The first of the carried arrays is the result.
  Job finish(const std::vector<int>& next) {
    job_.end_loop(next);
    job_.output(next[0]);
    return std::move(job_);
  }

  const Field& field_;
  const Deconvolution& deconvolution_;
  const PsfTraits& traits_;
  /// A smaller share of the PSF is mostly rounding.
  double least_share_ = is_double(field_.type) ? 1e-9 : 1e-4;
  ConvolutionSteps blur_;
  Job job_;
  expr::Expr light_;
  int psf_ = 0;
  int spectrum_ = 0;
  std::optional<int> weights_;
};

}  // namespace

Job richardson_lucy(const Field& field, const Deconvolution& deconvolution, const PsfTraits& traits) {
  Iterations iterations(field, deconvolution, traits);
  if (deconvolution.method == Restoration::accelerated) return std::move(iterations).accelerated();
  if (deconvolution.method == Restoration::wb) return std::move(iterations).wiener_butterworth();
  return std::move(iterations).plain();
}

}  // namespace bigfft::detail
