#pragma once

#include "support/random.hpp"

// The right answers for the imaging operations on small arrays, by direct sums.
namespace bigfft::test {

/// From the image's mean. The PSF has an axis for each of the image's.
Tensor direct_deconvolution(Tensor image, Tensor psf, Index iterations, Boundary boundary);
Tensor direct_correlation(const Field& field, const Tensor& first, const Tensor& second, bool phase);
/// Evaluates the trigonometric interpolant, without the frequencies that either grid lacks.
Tensor direct_resampling(Tensor values, const Shape& shape, Boundary boundary = Boundary::wrap);
/// With every member of the filter, and a mirrored copy for `reflect`.
Tensor direct_filter(const Field& field, const Filter& filter, const Tensor& values);

/// A real field, with an image and a PSF of which a few values are negative.
struct Blurred {
  Field field;
  Tensor image;
  Tensor psf;
  Boundary boundary;

  static Blurred draw(Random& random, Index elements);
};

}  // namespace bigfft::test
