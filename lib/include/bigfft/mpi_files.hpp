#pragma once

#include <bigfft/files.hpp>
#include <bigfft/mpi.hpp>

namespace bigfft::mpi {

/// `bigfft::run` over all ranks, each reading and writing its own part of the same files. Defaults are
/// shared as by `share_node`, and only rank 0 gets messages.
BIGFFT_API FileResult run(MPI_Comm communicator, const FileJob& job,
                          const FileOperation& operation = FileTransform{}, const Options& options = {},
                          const Monitor& monitor = {});

}  // namespace bigfft::mpi
