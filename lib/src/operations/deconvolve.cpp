#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <utility>

#include "operations/deconvolution/methods.hpp"
#include "operations/description.hpp"
#include "operations/shared/basics.hpp"
#include "operations/shared/convolution_steps.hpp"
#include "operations/shared/psf.hpp"
#include "support/text.hpp"

namespace bigfft::detail {
namespace {

constexpr Index most_psfs = 256;
/// Data is signed if its negative values sum to more than this share of its positive ones.
constexpr double most_negative_share = 0.9;
const std::vector<std::string> method_names{"rl", "accelerated", "wb", "wiener"};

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

void check_settings(const Field& field, const Deconvolution& deconvolution) {
  check_enum(deconvolution.method, Restoration::wiener, "method");
  if (is_complex(field.type))
    throw InvalidArgument("deconvolution is for real images, and this one is complex");
  const bool iterates = deconvolution.method != Restoration::wiener;
  const bool is_wb = deconvolution.method == Restoration::wb;
  const Index iterations = deconvolution.iterations;
  if (!iterates && iterations > 1)
    throw InvalidArgument(
        "`method` wiener is one step; leave out `iterations`, and tune it with `regularisation`");
  if (iterates && iterations == 0) {
    throw InvalidArgument(
        fmt::format("cannot deconvolve in 0 iterations: `iterations` is required, and {} is usual",
                    is_wb                                     ? "2 to 10"
                    : deconvolution.method == Restoration::rl ? "10 to 50"
                                                              : "10 to 20"));
  }
  if (const Index most = std::min(Deconvolution::max_iterations, max_elements / product(field.shape));
      iterations < 0 || iterations > most) {
    throw InvalidArgument(
        fmt::format("cannot deconvolve in {} iterations; ask for 1 to {}", iterations, most));
  }
  if (!(std::abs(deconvolution.background) <= std::numeric_limits<float>::max()))
    throw InvalidArgument(fmt::format("`background` {} is no level of a camera", deconvolution.background));
  const auto check = [](const char* name, std::optional<double> value, const char* takers, double least,
                        double most) {
    if (value && takers != nullptr)
      throw InvalidArgument(fmt::format("`{}` applies only to `method` {}", name, takers));
    if (value && !(*value >= least && *value <= most))
      throw InvalidArgument(fmt::format("`{}` must be from {} to {}, not {}", name, least, most, *value));
  };
  const char* only_wb = is_wb ? nullptr : "wb";
  check("regularisation", deconvolution.regularisation, is_wb || !iterates ? nullptr : "wb or wiener", 1e-30,
        1e6);
  check("cutoff", deconvolution.cutoff, only_wb, 0.1, 10);
  check("cutoff_gain", deconvolution.cutoff_gain, only_wb, 1e-9, 1e3);
  check("order", deconvolution.order, only_wb, 1, 50);
}

/// A PSF's shape with an axis for each of the field's.
Shape taps_of(const Field& field, const Deconvolution& deconvolution, const Shape& shape) {
  return ConvolutionSteps(field, shape, deconvolution.boundary, "PSF").taps();
}

/// The shape of the PSF's array, which may have one PSF for each batch along an axis.
PsfTraits layout_of(const Field& field, const Deconvolution& deconvolution) {
  Shape shape = deconvolution.psf_shape;
  const std::vector<int> axes = FieldGrid(field).axes();
  std::optional<int> channels;
  for (int axis = 0; shape.size() == field.shape.size() && axis < std::ssize(shape) && !channels; ++axis) {
    if (shape[axis] <= 1 || field.shape[axis] == 1 || std::ranges::count(axes, axis) != 0) continue;
    if (shape[axis] != field.shape[axis]) {
      throw InvalidArgument(
          fmt::format("the PSF {} does not fit the field {}: along the batch axis {} it needs "
                      "length 1, or one PSF for each batch",
                      shape_text(shape), shape_text(field.shape), axis));
    }
    channels = axis;
    shape[axis] = 1;
  }
  return {taps_of(field, deconvolution, shape), channels};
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

/// As they were measured: one for all batches, or one for each channel.
std::vector<Psf> given_psfs(const Deconvolution& deconvolution, const Subject& subject,
                            const PsfTraits& layout) {
  const Field& field = subject.field;
  if (const Index count = layout.channel_axis ? field.shape[*layout.channel_axis] : 1; count > most_psfs)
    throw InvalidArgument(fmt::format("there are {} PSFs, and the limit is {}", count, most_psfs));
  std::vector<Psf> psfs;
  for (const Subject::ChannelKernel& kernel : subject.channel_kernels)
    psfs.push_back(values_of(kernel.values, Type::float64, taps_of(field, deconvolution, kernel.shape)));
  if (!psfs.empty()) return psfs;
  Psf all = values_of(deconvolution.psf.address, deconvolution.psf.type.value_or(field.type),
                      layout.stacked(layout.taps, field));
  if (layout.channel_axis) return unstacked(all, *layout.channel_axis);
  psfs.push_back(std::move(all));
  return psfs;
}

/// Of the blur along an axis, if it has one that a PSF must not exceed.
std::optional<Index> period_for(Index length, Index taps, bool lopsided, const Deconvolution& deconvolution) {
  if (deconvolution.method == Restoration::wiener) return wiener_period(length, taps, deconvolution.boundary);
  // Centring can make a PSF longer than the image, which would need padding where it otherwise needs none.
  if (deconvolution.boundary == Boundary::wrap) return length;
  // A mirrored line repeats, and the transpose folds each end back only once.
  return lopsided ? std::optional(2 * length) : std::nullopt;
}

Job job_for(const Field& field, const Deconvolution& deconvolution, const PsfTraits& traits) {
  return (deconvolution.method == Restoration::wiener ? wiener_filter : richardson_lucy)(field, deconvolution,
                                                                                         traits);
}

Job deconvolution_job(const Field& field, const Deconvolution& deconvolution, std::vector<Psf> psfs,
                      std::optional<int> channel_axis) {
  PsfTraits traits{.channel_axis = channel_axis};
  for (const Psf& psf : psfs) {
    if (deconvolution.boundary == Boundary::zero)
      traits.least_inside = std::min(traits.least_inside, least_inside(psf, field.shape));
    if (deconvolution.method == Restoration::wb) traits.sharpness.push_back(sharpness_of(psf, deconvolution));
  }
  Psf all = channel_axis ? stacked(std::move(psfs), *channel_axis) : std::move(psfs[0]);
  const double rounding = 4 * (is_double(field.type) ? std::numeric_limits<double>::epsilon()
                                                     : std::numeric_limits<float>::epsilon());
  for (int axis = 0; axis < std::ssize(all.shape); ++axis) {
    if (all.shape[axis] == 1 || axis == channel_axis) continue;
    const bool lopsided = deconvolution.boundary == Boundary::reflect && is_lopsided(all, axis, rounding);
    if (lopsided) traits.lopsided |= only(axis);
    const std::optional<Index> period =
        period_for(field.shape[axis], all.shape[axis], lopsided, deconvolution);
    if (period && all.shape[axis] > *period) wrap_around(all, axis, *period);
  }
  traits.taps = all.shape;
  if (channel_axis) traits.taps[*channel_axis] = 1;
  Job job = job_for(field, deconvolution, traits);
  job.arrays[job.inputs[1]].values = all.values_as(field.type);
  return job;
}

std::string judge_signs(double positive, double negative, double background) {
  // Noise about the right background is as much negative as positive, if the image is mostly dark.
  if (background > 0 && negative > 2 * positive) {
    throw InvalidArgument(fmt::format(
        "`background` {} lies above most of the input; give the level that the camera records in the dark",
        background));
  }
  if (background > 0) return "";
  if (negative > most_negative_share * positive) {
    throw InvalidArgument(fmt::format(
        "the input is signed data: its negative values sum to over {} of its positive ones, and "
        "Richardson-Lucy is for counts of light; give the image as it was before its mean or an offset was "
        "subtracted",
        most_negative_share));
  }
  return negative > 0 ? "has negative values, which count as 0" : "";
}

/// The iterations are for counts of light, so they refuse signed data.
Recipe checking_recipe(Job job, const Deconvolution& deconvolution) {
  if (deconvolution.method == Restoration::wiener) return recipe_of(std::move(job));
  constexpr double scale = 0x1p-32;  // So that the largest doubles have a sum.
  const expr::Expr light = scale * (widened(job[job.inputs[0]]) - deconvolution.background);
  job.checked_sums = {maximum(light, 0), maximum(-light, 0)};
  Recipe recipe = recipe_of(std::move(job));
  recipe.call.check_input = [background = deconvolution.background](std::span<const double> sums) {
    return judge_signs(sums[0], sums[1], background);
  };
  return recipe;
}

/// An estimate needs no values, and a plan refuses the null pointer.
Recipe estimating_recipe(const Field& field, const Deconvolution& deconvolution, PsfTraits traits) {
  traits.sharpness = {{traits.taps, std::vector<double>(field.shape.size(), 1)}};
  for (std::size_t axis = 0; deconvolution.method == Restoration::wiener && axis < field.shape.size();
       ++axis) {
    Index& taps = traits.taps[axis];
    taps = std::min(taps, wiener_period(field.shape[axis], taps, deconvolution.boundary));
  }
  Recipe recipe = checking_recipe(job_for(field, deconvolution, traits), deconvolution);
  recipe.call.inputs[1].address = nullptr;
  return recipe;
}

Recipe deconvolution_recipe(const Deconvolution& deconvolution, const Subject& subject) {
  const Field& field = subject.field;
  PsfTraits layout = layout_of(field, deconvolution);
  if (!subject.channel_kernels.empty()) layout.channel_axis = subject.channel_axis;
  check_settings(field, deconvolution);
  if (is_complex(deconvolution.psf.type.value_or(field.type)))
    throw InvalidArgument("the PSF is complex; it must be real");
  if (deconvolution.psf.address == nullptr) return estimating_recipe(field, deconvolution, layout);

  std::vector<std::string> choices;
  if (deconvolution.method != Restoration::rl)
    choices.push_back("method " + method_names[static_cast<std::size_t>(deconvolution.method)]);
  std::vector<Psf> psfs = given_psfs(deconvolution, subject, layout);
  if (psfs.size() > 1) choices.emplace_back("a PSF for each channel");
  for (std::size_t i = 0; i < psfs.size(); ++i) {
    std::vector<std::string> changes;
    if (!deconvolution.psf_as_is)
      changes = prepare_psf(
          psfs[i], subject.channel_kernels.empty() ? subject.kernel_steps : subject.channel_kernels[i].steps);
    if (std::ranges::min(psfs[i].values) < 0) changes.emplace_back("set to 0 where negative");
    normalise(psfs[i]);
    if (changes.empty()) continue;
    choices.push_back(fmt::format("PSF {}{}", psfs.size() > 1 ? fmt::format("of channel {} ", i) : "",
                                  fmt::join(changes, ", ")));
  }
  Recipe recipe = checking_recipe(
      deconvolution_job(field, deconvolution, std::move(psfs), layout.channel_axis), deconvolution);
  recipe.choices = std::move(choices);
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
  return described(
      deconvolution_recipe,
      {.summary = "Undo a known blur, by Richardson-Lucy or a Wiener filter",
       .example = "--in cells.tif --psf bead.tif --method accelerated --iterations 15",
       .parameters =
           {kernel("psf", take_psf, "the point spread function, as it was measured, or one for each channel")
                .read_whole(Psf::max_values),
            parameter("iterations", &Deconvolution::iterations, "N",
                      "more are sharper, and noisier; 10 to 50 is usual for rl, 10 to 20 for accelerated "
                      "and 2 to 10 for wb (required, but for wiener)")
                .within(1, Deconvolution::max_iterations),
            parameter("method", &Deconvolution::method, "NAME",
                      "rl (default), accelerated, wb (Wiener-Butterworth), or wiener (one linear step)")
                .among(method_names),
            parameter("background", &Deconvolution::background, "V",
                      "the camera's offset, which is taken off the input (default: 0)"),
            parameter("boundary", &Deconvolution::boundary, "NAME",
                      "extends the input: reflect (default), zero or wrap")
                .among(boundary_names),
            flag("psf_as_is", &Deconvolution::psf_as_is,
                 "do not take the PSF's pedestal off, centre it or resample it"),
            parameter("regularisation", &Deconvolution::regularisation, "R",
                      "for wiener (default: 0.01) and wb (default: from the PSF): more is smoother"),
            parameter("cutoff", &Deconvolution::cutoff, "F",
                      "for wb: the highest frequency to restore, in cycles for each width of the PSF at half "
                      "its height (default: 1)"),
            parameter("cutoff_gain", &Deconvolution::cutoff_gain, "G",
                      "for wb: the back projector's gain there (default: the PSF's own)"),
            parameter("order", &Deconvolution::order, "N",
                      "for wb: how steeply that gain falls (default: 10)")},
       .output = Description::Output::same_quantity});
}

}  // namespace bigfft::detail
