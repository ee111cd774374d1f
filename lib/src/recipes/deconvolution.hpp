#pragma once

#include <bigfft/operations.hpp>

#include "job/job.hpp"
#include "recipes/psf.hpp"

namespace bigfft::detail {

/// Checks all but the PSF's values, and returns its shape with an axis for each of the field's.
Shape checked_psf_shape(const Field& field, const Deconvolution& deconvolution);

/// Takes `psf`, which is finite, as it is. It becomes the second input, whose values the job holds.
Job deconvolution_job(const Field& field, const Deconvolution& deconvolution, Psf psf);
/// For an estimate, which needs no values.
Job deconvolution_job(const Field& field, const Deconvolution& deconvolution, const Shape& taps);

}  // namespace bigfft::detail
