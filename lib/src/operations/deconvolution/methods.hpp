#pragma once

#include <bigfft/operations.hpp>

#include "job/job.hpp"
#include "operations/shared/psf.hpp"

// The steps of each method of deconvolution. A job's inputs are the image and the PSFs.
namespace bigfft::detail {

/// How sharp a PSF is.
struct Sharpness {
  Shape taps{};  ///< Its own, before it is padded to those of other channels.
  /// At half its height, along each axis of the field. 0 where it has one cell.
  std::vector<double> widths{};
  double gain = 0;  ///< The mean over those axes of its transfer function at the cut-off.
};

/// What the steps depend on, of one PSF or of one for each channel. The defaults suit any that is symmetric.
struct PsfTraits {
  Shape taps{};  ///< With 1 along every batch axis.
  std::optional<int> channel_axis{};
  AxisSet lopsided = 0;
  double least_inside = 1;  ///< At least this much of each falls inside the image, wherever it is centred.
  std::vector<Sharpness> sharpness{};  ///< Of each, for `wb`.

  /// `lengths`, with one batch for each PSF.
  Shape stacked(Shape lengths, const Field& field) const {
    if (channel_axis) lengths[*channel_axis] = field.shape[*channel_axis];
    return lengths;
  }
};

/// `rl`, `accelerated` and `wb`.
Job richardson_lucy(const Field& field, const Deconvolution& deconvolution, const PsfTraits& traits);

Sharpness sharpness_of(const Psf& psf, const Deconvolution& deconvolution);
/// Adds the steps that make Guo and others' Wiener-Butterworth kernel of the array `psf`. It is centred, sums
/// to 1, and takes the PSF's place in the transposed blur.
int back_projector(Job& job, int psf, const Field& field, const Deconvolution& deconvolution,
                   const PsfTraits& traits);

/// The period of the Wiener filter along an axis of `length` cells. No PSF may be longer.
Index wiener_period(Index length, Index taps, Boundary boundary);
Job wiener_filter(const Field& field, const Deconvolution& deconvolution, const PsfTraits& traits);

}  // namespace bigfft::detail
