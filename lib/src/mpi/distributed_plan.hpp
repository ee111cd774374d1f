#pragma once

#include <mpi.h>

#include "execution/array_plan.hpp"

namespace bigfft::detail {

/// This rank's box of an argument, if the caller has named one.
using BoxChoice = std::function<std::optional<Box>(const Argument& argument, bool is_output)>;

/// Collective. `describe` makes the call, so that its refusal on one rank reaches all. An argument without a
/// box is in slabs along axis 0 or, if it is a spectrum and `transposed`, along axis 1.
std::shared_ptr<ArrayPlan> plan_across(std::shared_ptr<Resources> resources, MPI_Comm communicator,
                                       const std::function<Call()>& describe, const BoxChoice& choice,
                                       bool transposed);

/// Collective. What that plan would report in contexts with these options, without its buffers.
Report estimate_across(const Options& options, MPI_Comm communicator, const std::function<Call()>& describe,
                       const BoxChoice& choice, bool transposed);

Box default_box(const Shape& shape, bool along_second_axis, int rank, int ranks);

}  // namespace bigfft::detail
