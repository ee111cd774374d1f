#pragma once

#include "support/tensor.hpp"

// The right answers for small arrays, from the definitions, by direct sums in double precision.
namespace bigfft::test {

/// exp(2 pi i turns / length), correctly rounded for any number of turns.
Complex root_of_unity(Index turns, Index length);
/// The signed mode number of a spectrum's index, as `numpy.fft.fftfreq` times the length.
Index mode_number(Index index, Index length);
/// |f|^2 at an index of the field's full or half spectrum.
double frequency_squared(const Field& field, const Shape& index);
/// The number of points in one transform.
Index transform_points(const Shape& shape, const std::vector<int>& axes);

/// What NumPy gives: `fftn`, `ifftn`, `rfftn` or `irfftn`.
Tensor direct_transform(const Problem& problem, const Tensor& input);

/// A factor for each index of a field's full spectrum.
Tensor gains_of(const Field& field, const Filter& filter);
Tensor gains_of(const Field& field, const Poisson& poisson);
/// The inverse transform of the full spectrum times the gains.
Tensor direct_product(const Field& field, const Tensor& gains, const Tensor& input);

/// The kernel has an axis for each axis of the input, of length 1 on batches.
Tensor direct_convolution(const Tensor& input, const Tensor& kernel, Boundary boundary);

PowerSpectrum direct_spectrum(const Field& field, const Shells& shells, const Tensor& input);
/// The sum of the columns' relative L2 errors; infinite if the counts of modes differ.
double relative_error(const PowerSpectrum& actual, const PowerSpectrum& expected, double least_total = 0);

}  // namespace bigfft::test
