#pragma once

#include <mpi.h>
#include <sys/types.h>

#include <cstdint>
#include <map>

#include "geometry/view.hpp"
#include "support/thread_pool.hpp"

namespace bigfft::detail {

/// The other ranks on this host, whose arrays any thread can copy to and from. MPI would make all those
/// copies on the one thread that may call it, which is several times slower than a GPU's link.
class Neighbours {
 public:
  /// Collective.
  explicit Neighbours(MPI_Comm communicator);
  ~Neighbours();
  Neighbours(const Neighbours&) = delete;
  Neighbours& operator=(const Neighbours&) = delete;

  /// Collective: learns where the others have their parts of these arrays. A rank's parts are open to the
  /// others from its call until the end of the pass.
  void share(const std::map<Index, View>& arrays);

  /// Copies a dense box into the part of `array` that `rank` holds, or out of it. False if it must go as a
  /// message instead; some of it may have been copied.
  bool copy(const View& box, int rank, Index array, bool into_array, ThreadPool& threads) const;

 private:
  struct Neighbour {
    int seat;  ///< Its rank on the host.
    pid_t process;
    std::map<Index, View> arrays{};  ///< In its address space.
  };

  MPI_Comm host_ = MPI_COMM_NULL;
  int seats_ = 0;
  std::map<int, Neighbour> reachable_;
  /// The others read this to make sure of their access, and of the process: containers number them apart.
  std::uint64_t token_;
};

}  // namespace bigfft::detail
