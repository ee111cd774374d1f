#pragma once

#include <mpi.h>

#include <array>
#include <condition_variable>
#include <list>
#include <map>
#include <mutex>

#include "geometry/view.hpp"

namespace bigfft::detail {

/// Moves boxes between a lane's buffers and other ranks' parts of distributed arrays. Each box is a small
/// header, which tells its owner what is wanted, and one message of values. An owner takes headers only
/// while it has a buffer free, so its memory is bounded whatever the other ranks do.
class Exchange {
 public:
  /// A dense box in a lane's buffer, and the rank that owns it.
  struct Parcel {
    int rank;
    View view;
  };
  enum class Way : Index { get, put };

  explicit Exchange(MPI_Comm communicator) : communicator_(communicator) {}

  void use_buffers(std::byte* memory, Index bytes);

  /// Ranks attach their parts of each array in the same order, which gives it the same number on all.
  Index attach(const View& local);
  void detach(Index array) { arrays_.erase(array); }

  /// For lanes: returns when the parcels have been filled or taken.
  void transfer(Index array, Way way, const std::vector<Parcel>& parcels);

  /// For the one thread that calls MPI: starts and finishes what it can, and says whether there was any.
  bool progress();
  /// Sleeps until a lane has something to transfer, or until it is time to look for messages again.
  void rest();
  bool is_idle() const { return transfers_.empty() && services_.empty(); }

 private:
  struct Header {
    Index array;
    Way way;
    std::array<Index, 2 * max_job_rank> corners;  ///< The box's begin, then its end. Only those are sent.
  };
  struct Transfer {
    Index array;
    Way way;
    const std::vector<Parcel>& parcels;
    std::list<Header> headers{};
    std::vector<MPI_Request> requests{};
    bool done = false;
  };
  /// A box being moved for another rank.
  struct Service {
    View local;
    Way way;
    std::byte* buffer;
    MPI_Request request = MPI_REQUEST_NULL;
  };

  void start(Transfer& transfer) const;
  bool finish_transfers();
  bool start_service();
  bool finish_services();

  MPI_Comm communicator_;
  Index message_bytes_ = 0;
  std::vector<std::byte*> free_buffers_;
  std::map<Index, View> arrays_;
  std::list<Transfer*> transfers_;
  std::list<Service> services_;

  std::mutex mutex_;
  std::condition_variable posted_;
  std::condition_variable finished_;
  std::list<Transfer*> waiting_;
};

}  // namespace bigfft::detail
