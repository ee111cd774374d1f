#include "recipes/deconvolution.hpp"

#include <fmt/format.h>

#include <span>

#include <bigfft/errors.hpp>

#include "recipes/convolution.hpp"
#include "recipes/parts.hpp"
#include "support/text.hpp"

namespace bigfft::detail {

void PsfSums::add(const View& values) {
  with_precision(values.type, [&]<class Real>(Real) {
    for (const Real value : std::span(reinterpret_cast<const Real*>(values.data), values.box.size()))
      (value < 0 ? negative : positive) += value;
  });
}

Job deconvolution_job(const Field& field, const Deconvolution& deconvolution, const PsfSums& sums) {
  const ConvolutionSteps blur(field, deconvolution.psf_shape, deconvolution.boundary, "PSF");
  if (is_complex(field.type))
    throw InvalidArgument("deconvolution is for real images, and this one is complex");
  const Index iterations = deconvolution.iterations;
  if (const Index most = std::min(Deconvolution::max_iterations, max_elements / product(field.shape));
      iterations < 1 || iterations > most) {
    throw InvalidArgument(
        fmt::format("cannot deconvolve in {} iterations; ask for 1 to {}", iterations, most));
  }
  if (!std::isfinite(sums.positive + sums.negative))
    throw InvalidArgument("the PSF has a NaN or infinite value, or its sum overflows");
  if (sums.positive == 0 || sums.positive + sums.negative == 0) {
    throw InvalidArgument(
        fmt::format("the PSF's sum is zero{}, so it cannot be scaled to 1",
                    sums.positive + sums.negative < 0 ? " without its negative values" : ""));
  }

  Job job;
  const int image = job.input({field.shape, field.type, "input"});
  const int psf = job.input({blur.taps(), field.type, "PSF"});
  const int spectrum = blur.transform_kernel(job, job.pointwise({Normalised{{}, sums.positive}}, {psf}));
  // The first update cancels the level of a flat start, so no pass is spent on the image's mean.
  const int estimate = job.carry(job.generate({Ones()}, field.shape, field.type));
  const int ratio = job.pointwise({ImageRatio()}, {blur.apply(job, estimate, spectrum), image});
  const int next = job.pointwise({EstimateUpdate()}, {blur.apply(job, ratio, spectrum, true), estimate});
  job.carries = {{estimate, next}};
  job.rounds = iterations;
  job.output(next);
  return job;
}

Job deconvolution_job(const Field& field, const Deconvolution& deconvolution) {
  Job unscaled = deconvolution_job(field, deconvolution, PsfSums::unread());
  const Input& psf = deconvolution.psf;
  if (psf.type.value_or(field.type) != field.type) {
    throw InvalidArgument(fmt::format("the PSF is {} and the field {}; they need the same type",
                                      name_of(*psf.type), name_of(field.type)));
  }
  // An estimate needs no values, and a plan refuses such a pointer when it binds it.
  if (psf.address == nullptr || reinterpret_cast<std::uintptr_t>(psf.address) % size_of(field.type) != 0)
    return unscaled;
  PsfSums sums;
  sums.add(dense_view(static_cast<std::byte*>(const_cast<void*>(psf.address)), field.type,
                      box_of(deconvolution.psf_shape)));
  return deconvolution_job(field, deconvolution, sums);
}

}  // namespace bigfft::detail
