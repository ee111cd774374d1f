#pragma once

#include <mpi.h>

#include <array>
#include <condition_variable>
#include <list>
#include <map>
#include <mutex>
#include <optional>

#include "engines/engine.hpp"
#include "execution/sweep.hpp"
#include "mpi/neighbours.hpp"
#include "stores/store.hpp"

namespace bigfft::detail {

/// Moves boxes between a lane's buffers and other ranks' parts of distributed arrays. Each box is a small
/// header, which tells its owner what is wanted, and one message of values. An owner takes headers only
/// while it has a buffer free, so its memory is bounded whatever the other ranks do. On one host, lanes
/// copy long runs themselves.
class Exchange {
 public:
  /// A dense box in a lane's buffer, and the rank that owns it.
  struct Parcel {
    int rank;
    View view;
  };
  enum class Way : Index { get, put };

  explicit Exchange(MPI_Comm communicator) : communicator_(communicator) {}

  void use_buffers(std::byte* memory, Index bytes, Engine& engine);

  /// Ranks attach their parts of each array in the same order, which gives it the same number on all.
  /// A part that is in a `file` has no address.
  Index attach(const View& local, Store* file);
  void detach(Index array) {
    arrays_.erase(array);
    files_.erase(array);
  }

  bool holds_device_arrays() const;

  /// Collective, before lanes on other threads start.
  void open_arrays();
  /// Ranks may begin the next pass while this one still ends, so each pass's headers have a tag of their own.
  /// `lane_is_caller` if the only lane is the thread that calls MPI. A copy that fails, fails the sweep.
  void begin_pass(Sweep& sweep, bool lane_is_caller);
  /// Once no rank's lanes run: completes what they began.
  void end_pass();

  /// For lanes: returns when the parcels have been filled or taken.
  void transfer(Index array, Way way, std::vector<Parcel> parcels);
  /// For lanes: ends a rest.
  void wake();

  // These are for the one thread that calls MPI.
  /// Starts and finishes what it can, and says whether there was any.
  bool progress();
  /// Makes progress, without sleeping, until `is_done`.
  void serve_until(const std::function<bool()>& is_done);
  /// Leaves the core to lanes, until one has something to transfer or it is time to look for messages again.
  void rest();
  /// Whether every lane that runs is waiting for other ranks.
  bool holds_up_all_lanes() const { return std::ssize(transfers_) >= sweep_->running_lanes(); }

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
    Store* file;
    Way way;
    std::byte* buffer;
    MPI_Request request = MPI_REQUEST_NULL;
  };

  bool is_idle() const { return transfers_.empty() && services_.empty(); }
  void copy_for_service(const View& from, const View& to, Cache cache);
  void start(Transfer& transfer) const;
  bool finish_transfers();
  bool start_service();
  bool finish_services();

  MPI_Comm communicator_;
  Engine* engine_ = nullptr;
  Sweep* sweep_ = nullptr;
  bool lane_is_caller_ = false;
  int header_tag_ = 0;
  Index message_bytes_ = 0;
  std::vector<std::byte*> free_buffers_;
  std::map<Index, View> arrays_;
  std::map<Index, Store*> files_;  ///< Null for an array in memory.
  std::optional<Neighbours> neighbours_;
  std::list<Transfer*> transfers_;
  std::list<Service> services_;

  std::mutex mutex_;
  std::condition_variable posted_;
  std::condition_variable finished_;
  std::list<Transfer*> waiting_;
  bool woken_ = false;
};

}  // namespace bigfft::detail
