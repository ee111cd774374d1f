#include "recipes/deconvolution.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <span>
#include <utility>

#include <bigfft/errors.hpp>

#include "recipes/convolution.hpp"
#include "recipes/parts.hpp"
#include "support/text.hpp"

namespace bigfft::detail {

PsfSums::PsfSums(const Shape& taps, const Shape& image) : orthants_{{box_of(taps)}} {
  for (int axis = 0; axis < std::ssize(taps); ++axis) {
    if (taps[axis] == 1) continue;
    const Index centre = (taps[axis] - 1) / 2;
    const Index reach = (image[axis] - 1) / 2;
    for (const Orthant& whole : std::exchange(orthants_, {})) {
      orthants_.push_back({with_range(whole.box, axis, centre - reach, centre + 1)});
      orthants_.push_back({with_range(whole.box, axis, centre, centre + reach + 1)});
    }
  }
}

PsfSums PsfSums::unread() {
  PsfSums sums({1}, {1});
  sums.positive_ = sums.orthants_[0].sum = 1;
  return sums;
}

void PsfSums::add(const View& values) {
  const auto sums_in = [&](const Box& box) {
    std::pair<double, double> sums;
    if (box.size() == 0) return sums;
    Shape row(box.begin.size(), 1);
    row.back() = box.shape().back();
    const Tiling rows(box, row);
    with_precision(values.type, [&]<class Real>(Real) {
      for (Index i = 0; i < rows.count(); ++i) {
        for (const Real value :
             std::span(reinterpret_cast<const Real*>(values.part(rows[i]).data), row.back()))
          (value < 0 ? sums.second : sums.first) += value;
      }
    });
    return sums;
  };
  const auto [positive, negative] = sums_in(values.box);
  positive_ += positive;
  negative_ += negative;
  for (Orthant& orthant : orthants_) orthant.sum += sums_in(intersect(orthant.box, values.box)).first;
}

double PsfSums::least_inside() const { return std::ranges::min(orthants_, {}, &Orthant::sum).sum; }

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
  if (!std::isfinite(sums.positive() + sums.negative()))
    throw InvalidArgument("the PSF has a NaN or infinite value, or its sum overflows");
  if (sums.positive() == 0 || sums.positive() + sums.negative() == 0) {
    throw InvalidArgument(
        fmt::format("the PSF's sum is zero{}, so it cannot be scaled to 1",
                    sums.positive() + sums.negative() < 0 ? " without its negative values" : ""));
  }

  Job job;
  int image = job.input({field.shape, field.type, "input"});
  const int psf = job.input({blur.taps(), field.type, "PSF"});
  const int spectrum = blur.transform_kernel(job, job.pointwise({Normalised{{}, sums.positive()}}, {psf}));
  const LitPixels lit{{}, is_double(field.type) ? 1e-9 : 1e-4};
  const auto ones = [&] { return job.generate({Ones()}, {field.shape, field.type}); };
  if (deconvolution.boundary == Boundary::zero && sums.least_inside() < lit.least * sums.positive())
    image = job.pointwise({lit}, {blur.apply(job, ones(), spectrum), image});
  // The first update cancels the level of a flat start, so no pass is spent on the image's mean.
  const int estimate = job.carry(ones());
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
  const Shape& taps = unscaled.input_array(1).shape;
  PsfSums sums(taps, field.shape);
  sums.add(dense_view(static_cast<std::byte*>(const_cast<void*>(psf.address)), field.type, box_of(taps)));
  return deconvolution_job(field, deconvolution, sums);
}

}  // namespace bigfft::detail
