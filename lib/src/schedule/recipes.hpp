#pragma once

#include <bigfft/problem.hpp>

#include "schedule/steps.hpp"

// Turns what a user asks for into steps. Each function checks its arguments and throws InvalidArgument.
namespace bigfft::detail {

/// Ignores the strides. With `shifted`, the spectrum has zero frequency in the middle of each unhalved axis.
Steps transform_steps(const Problem& problem, bool shifted = false);
/// Ignores the strides and the kernel's values. If either array is complex, so is the steps' input type.
Steps operation_steps(const Field& field, const Operation& operation);
Type kernel_type_of(const Field& field, const Convolution& convolution);
Steps spectrum_steps(const Field& field, const Shells& shells);

/// The result of `spectrum_steps` for an array of `shape`, from its sums.
PowerSpectrum power_spectrum(const Steps& steps, const Shape& shape, const std::vector<double>& sums);

}  // namespace bigfft::detail
