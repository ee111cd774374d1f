#pragma once

#include "geometry/view.hpp"
#include "job/job.hpp"

namespace bigfft::detail {

/// Sums of a PSF's values, on either side of 0.
class PsfSums {
 public:
  /// `taps` has an axis for each of the image's.
  PsfSums(const Shape& taps, const Shape& image);
  /// For a plan that will not run.
  static PsfSums unread();

  /// Takes a dense, real part of it.
  void add(const View& values);
  double positive() const { return positive_; }
  double negative() const { return negative_; }
  /// At least this much of `positive` falls inside the image, wherever the PSF is centred.
  double least_inside() const;

 private:
  /// From the centre to a corner.
  struct Orthant {
    Box box;
    double sum = 0;
  };
  std::vector<Orthant> orthants_;
  double positive_ = 0;
  double negative_ = 0;
};

/// The PSF is the second input.
Job deconvolution_job(const Field& field, const Deconvolution& deconvolution, const PsfSums& sums);

}  // namespace bigfft::detail
