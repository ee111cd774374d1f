#pragma once

#include "geometry/view.hpp"
#include "job/job.hpp"

namespace bigfft::detail {

/// Of a PSF's values on either side of 0.
struct PsfSums {
  double positive = 0;
  double negative = 0;

  /// For a plan that will not run.
  static PsfSums unread() { return {1, 0}; }
  /// Takes a dense, real part of it.
  void add(const View& values);
};

/// The PSF is the second input.
Job deconvolution_job(const Field& field, const Deconvolution& deconvolution, const PsfSums& sums);

}  // namespace bigfft::detail
