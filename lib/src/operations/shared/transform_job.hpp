#pragma once

#include <bigfft/problem.hpp>

#include "job/job.hpp"

// These check their arguments, throw InvalidArgument, and ignore strides. The job's input is the part of the
// caller's array that it reads.
namespace bigfft::detail {

/// With `shifted`, the spectrum has zero frequency in the middle of each unhalved axis.
Job transform_job(const Problem& problem, bool shifted = false);
Job transform_job(const Sequence& sequence);

}  // namespace bigfft::detail
