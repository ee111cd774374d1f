#pragma once

#include <bigfft/bigfft.hpp>

/// What the two native modules share. The MPI one knows nothing of Python's objects.
namespace bigfft::python {

/// A rank's boxes of the input and the output or, for a pipeline, of the fields and the spectra.
struct RankBoxes {
  std::optional<Box> first;
  std::optional<Box> second;
  bool transposed = false;
};

/// The contents of the capsule `bigfft._native_mpi.calls`. Communicators are Fortran's handles.
struct MpiCalls {
  static constexpr const char* name = "bigfft._native_mpi.calls";

  Options (*share_node)(int communicator, const Options& options);
  Plan (*plan)(Context& context, int communicator, const Task& task, const RankBoxes& boxes);
  Report (*estimate)(int communicator, const Task& task, const Options& options, const RankBoxes& boxes);
  Box (*slab)(const Shape& shape, int rank, int ranks, int axis);
  Box (*pencil)(const Shape& shape, int rank, int ranks, int axis, int rows);
};

}  // namespace bigfft::python
