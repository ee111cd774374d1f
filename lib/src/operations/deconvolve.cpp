#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <utility>

#include "operations/description.hpp"
#include "operations/shared/basics.hpp"
#include "operations/shared/convolution_steps.hpp"
#include "operations/shared/psf.hpp"
#include "support/text.hpp"

namespace bigfft::detail {
namespace {

/// What the steps depend on. The defaults are those of a symmetric, centred PSF.
struct PsfTraits {
  AxisSet lopsided = 0;
  double least_inside = 1;  ///< At least this much of it falls inside the image, wherever it is centred.
};

/// Makes negative values 0, and the sum 1.
void normalise(Psf& psf) {
  double positive = 0;
  double negative = 0;
  for (const double value : psf.values) (value < 0 ? negative : positive) += std::abs(value);
  if (!std::isfinite(positive)) throw InvalidArgument("the PSF's sum overflows; scale it down");
  if (positive == 0 || positive == negative) {
    throw InvalidArgument(fmt::format("the PSF's sum is zero{}, so it cannot be scaled to 1",
                                      negative > positive ? " without its negative values" : ""));
  }
  if (negative > most_negative_share * positive)
    throw InvalidArgument("the PSF is about as much negative as positive; a PSF is an image of light");
  for (double& value : psf.values) value = value > 0 ? value / positive : 0;
}

/// The least sum from the centre to a corner, as far as half the image reaches.
double least_inside(const Psf& psf, const Shape& image) {
  std::vector<Box> orthants{box_of(psf.shape)};
  for (int axis = 0; axis < std::ssize(image); ++axis) {
    if (psf.shape[axis] == 1) continue;
    const Index centre = psf.centre()[axis];
    const Index reach = (image[axis] - 1) / 2;
    for (const Box& whole : std::exchange(orthants, {})) {
      orthants.push_back(with_range(whole, axis, std::max<Index>(0, centre - reach), centre + 1));
      orthants.push_back(with_range(whole, axis, centre, std::min(psf.shape[axis], centre + reach + 1)));
    }
  }
  double least = 1;
  for (const Box& orthant : orthants) {
    double sum = 0;
    psf.for_each_in(orthant, [&](Index offset) { sum += psf.values[offset]; });
    least = std::min(least, sum);
  }
  return least;
}

Job richardson_lucy(const Field& field, const Deconvolution& deconvolution, const Shape& taps,
                    const PsfTraits& traits) {
  ConvolutionSteps blur(field, taps, deconvolution.boundary, "PSF");
  blur.scale_forward();
  Job job;
  job.refuses_signed_input = true;
  int image = job.input({field.shape, field.type, "input"});
  const int spectrum = blur.transform_kernel(job, job.input({taps, field.type, "PSF"}));
  const double least = is_double(field.type) ? 1e-9 : 1e-4;
  const auto ones = [&](const Shape& shape) {
    return job.pointwise("flat start", {1}, {{shape, field.type}})[0];
  };
  if (traits.least_inside < least) {
    // Where next to none of the PSF falls inside the image, the ratio's rounding would spoil all others.
    const int share = blur.apply(job, ones(field.shape), spectrum);
    image = job.pointwise("lit pixels", (job[share] >= least) * job[image]);
  }
  // The transpose of ones is ones too, unless mirrored edges meet a lopsided PSF. All batches share it.
  std::optional<int> weights;
  if (traits.lopsided != 0) {
    Shape batch(field.shape.size(), 1);
    for (const int axis : listed(job.transformed_axes())) batch[axis] = field.shape[axis];
    weights = blur.apply_transpose(job, ones(batch), spectrum, traits.lopsided);
  }
  // The first update cancels the level of a flat start, so no pass is spent on the image's mean.
  const int estimate = job.carry(ones(field.shape));
  job.begin_loop({deconvolution.iterations});
  const expr::Expr blurred = job[blur.apply(job, estimate, spectrum)];
  // Only rounding makes that negative, and where it is 0 no light of the estimate arrives to be corrected.
  const int ratio =
      job.pointwise("ratio", where(blurred <= 0, 0, where(job[image] < 0, 0, job[image]) / blurred));
  expr::Expr factor = job[blur.apply_transpose(job, ratio, spectrum, traits.lopsided)];
  // A weight below `least` is mostly rounding.
  if (weights) factor = where(job[*weights] >= least, factor / job[*weights], 0);
  // A fading value would stay the least subnormal number for good, and a CPU is slow on those.
  const double faintest = is_double(field.type) ? 1e-320 : 1e-42;
  const expr::Expr updated = factor * job[estimate];
  const int next = job.pointwise("update", where(updated < faintest, 0, updated));
  job.end_loop({next});
  job.output(next);
  return job;
}

/// Checks all but the PSF's values, and returns its shape with an axis for each of the field's.
Shape checked_psf_shape(const Field& field, const Deconvolution& deconvolution) {
  const ConvolutionSteps blur(field, deconvolution.psf_shape, deconvolution.boundary, "PSF");
  if (is_complex(field.type))
    throw InvalidArgument("deconvolution is for real images, and this one is complex");
  const Index iterations = deconvolution.iterations;
  if (const Index most = std::min(Deconvolution::max_iterations, max_elements / product(field.shape));
      iterations < 1 || iterations > most) {
    throw InvalidArgument(
        fmt::format("cannot deconvolve in {} iterations; ask for 1 to {}", iterations, most));
  }
  return blur.taps();
}

Job deconvolution_job(const Field& field, const Deconvolution& deconvolution, Psf psf) {
  normalise(psf);
  PsfTraits traits;
  if (deconvolution.boundary == Boundary::zero) traits.least_inside = least_inside(psf, field.shape);
  const double rounding = 4 * (is_double(field.type) ? std::numeric_limits<double>::epsilon()
                                                     : std::numeric_limits<float>::epsilon());
  for (int axis = 0; deconvolution.boundary == Boundary::reflect && axis < std::ssize(psf.shape); ++axis) {
    if (psf.shape[axis] == 1 || !is_lopsided(psf, axis, rounding)) continue;
    traits.lopsided |= only(axis);
    // A mirrored line repeats with this period, and the transpose folds each end back only once.
    if (const Index period = 2 * field.shape[axis]; psf.shape[axis] > period) wrap_around(psf, axis, period);
  }
  // Centring can make a PSF longer than the image, which would need padding where it otherwise needs none.
  for (int axis = 0; deconvolution.boundary == Boundary::wrap && axis < std::ssize(psf.shape); ++axis) {
    if (psf.shape[axis] > field.shape[axis]) wrap_around(psf, axis, field.shape[axis]);
  }
  Job job = richardson_lucy(field, deconvolution, psf.shape, traits);
  with_precision(field.type, [&]<class Real>(Real) {
    const auto values = std::make_shared<std::vector<Real>>(psf.values.size());
    std::ranges::transform(psf.values, values->begin(),
                           [](double value) { return static_cast<Real>(value); });
    job.arrays[job.inputs[1]].values = {values, values->data()};
  });
  return job;
}

Psf values_of(const void* address, Type type, const Shape& shape) {
  Psf psf(shape);
  with_precision(type, [&]<class Real>(Real value) {
    for (std::size_t i = 0; i < psf.values.size(); ++i) {
      std::memcpy(&value, static_cast<const std::byte*>(address) + i * sizeof value, sizeof value);
      if (!std::isfinite(value)) throw InvalidArgument("the PSF has a NaN or infinite value");
      psf.values[i] = value;
    }
  });
  return psf;
}

Recipe deconvolution_recipe(const Deconvolution& deconvolution, const Subject& subject) {
  const Field& field = subject.field;
  const Shape taps = checked_psf_shape(field, deconvolution);
  const Type type = deconvolution.psf.type.value_or(field.type);
  if (is_complex(type)) throw InvalidArgument("the PSF is complex; it must be real");
  if (deconvolution.psf.address == nullptr) {
    // An estimate needs no values, and a plan refuses this pointer.
    Recipe recipe = recipe_of(richardson_lucy(field, deconvolution, taps, {}));
    recipe.call.inputs[1].address = nullptr;
    return recipe;
  }
  Psf psf = values_of(deconvolution.psf.address, type, taps);
  std::vector<std::string> changes;
  if (!deconvolution.psf_as_is) changes = prepare_psf(psf, subject.kernel_steps);
  if (std::ranges::min(psf.values) < 0) changes.emplace_back("set to 0 where negative");
  Recipe recipe = recipe_of(deconvolution_job(field, deconvolution, std::move(psf)));
  if (!changes.empty()) recipe.choices.push_back(fmt::format("PSF {}", fmt::join(changes, ", ")));
  recipe.choices.push_back(edges_text(deconvolution.boundary));
  return recipe;
}

void take_psf(Deconvolution& deconvolution, const Operand& psf) {
  deconvolution.psf = psf.values;
  if (psf.type) deconvolution.psf.type = psf.type;
  deconvolution.psf_shape = psf.shape;
}

}  // namespace

Description describe_deconvolve() {
  return described(deconvolution_recipe,
                   {.summary = "Undo a known blur, by Richardson-Lucy",
                    .example = "--in cells.tif --psf bead.tif --iterations 20",
                    .parameters = {kernel("psf", take_psf, "the point spread function, as it was measured")
                                       .read_whole(Psf::max_values),
                                   parameter("iterations", &Deconvolution::iterations, "N",
                                             "more are sharper, and noisier; 10 to 50 is usual")
                                       .within(1, Deconvolution::max_iterations)
                                       .is_required(),
                                   parameter("boundary", &Deconvolution::boundary, "NAME",
                                             "extends the input: reflect (default), zero or wrap")
                                       .among(boundary_names),
                                   flag("psf_as_is", &Deconvolution::psf_as_is,
                                        "do not take the PSF's pedestal off, centre it or resample it")},
                    .output = Description::Output::same_quantity});
}

}  // namespace bigfft::detail
