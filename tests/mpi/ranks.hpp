#pragma once

#include <bigfft/mpi.hpp>

#include "support/random.hpp"

// All ranks draw the same cases from the same seeds. The tests use CHECK and never REQUIRE, because a rank
// that left a test early would leave the others waiting.
namespace bigfft::test {

struct Ranks {
  MPI_Comm communicator;
  int rank = 0;
  int size = 0;

  explicit Ranks(MPI_Comm of = MPI_COMM_WORLD);
  bool is_last() const { return rank == size - 1; }
  Index largest(Index value) const;
  bool agree_on(const std::string& text) const;
  /// This rank's part of a random tiling by slabs, pencils or bricks, some of them empty.
  Box random_box(Random& random, const Shape& shape) const;
};

/// The bytes of the largest message that this rank has sent to one other since the last call.
Index take_largest_message();
/// How often it has taken part in a reduction over all ranks since the last call.
Index take_reductions();

}  // namespace bigfft::test
