#pragma once

#include <mpi.h>

#include <list>

#include "execution/team.hpp"

namespace bigfft::detail {

/// Carries letters from lanes to other ranks. A rank reads one at a time, and answers each with a receipt.
class Post {
 public:
  explicit Post(MPI_Comm communicator) : communicator_(communicator) {}

  void receive_with(Team::Reader reader) { reader_ = std::move(reader); }
  /// For lanes: returns when all the receipts are in.
  void deliver(std::span<const Letter> letters);
  /// For the one thread that calls MPI: does what it can, and says whether there was anything. A reader that
  /// throws fails the sweep.
  bool progress(Sweep& sweep);

 private:
  struct Delivery {
    std::span<const Letter> letters;
    std::vector<MPI_Request> requests{};
    bool done = false;
  };

  bool send();
  bool receive(Sweep& sweep);

  MPI_Comm communicator_;
  Team::Reader reader_;
  std::vector<std::byte> received_;

  std::mutex mutex_;
  std::condition_variable delivered_;
  std::list<Delivery*> deliveries_;
};

}  // namespace bigfft::detail
