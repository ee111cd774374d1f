#pragma once

#include <bigfft/operations.hpp>
#include <bigfft/problem.hpp>

#include "job/job.hpp"

// Each recipe turns what a user asks for into a job. It checks its arguments, throws InvalidArgument, and
// ignores strides and addresses. A job's first input is the part of the user's array that it reads.
namespace bigfft::detail {

/// With `shifted`, the spectrum has zero frequency in the middle of each unhalved axis.
Job transform_job(const Problem& problem, bool shifted = false);
Job transform_job(const Sequence& sequence);

Type kernel_type_of(const Field& field, const Convolution& convolution);

Job correlation_job(const Field& field, const Correlation& correlation, bool with_itself = false);
/// The result of a `correlation_job`, from its sums.
Peak peak_of(const Job& job, const std::vector<double>& sums);

Job spectrum_job(const Field& field, const Shells& shells);
/// The result of a `spectrum_job`, from its sums.
PowerSpectrum power_spectrum(const Job& job, const std::vector<double>& sums);

}  // namespace bigfft::detail
