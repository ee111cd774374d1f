#pragma once

#include <memory>
#include <span>
#include <string>

#include "execution/sweep.hpp"
#include "geometry/partition.hpp"
#include "stores/store.hpp"

namespace bigfft::detail {

class Engine;

struct Letter {
  int rank = 0;  ///< To which it goes.
  std::span<const std::byte> bytes{};
};

constexpr Index exchange_buffers = 4;
/// The host memory that moving tiles between ranks takes of each one's budget.
Index exchange_bytes_for(int ranks, Index host_budget);

/// The processes that run a job together. This class is a team of one; the MPI library derives from it.
/// Calls are collective, but for `rank`, `size`, those on the exchange's memory, and where noted.
class Team {
 public:
  virtual ~Team() = default;

  virtual int rank() const { return 0; }
  virtual int size() const { return 1; }
  /// Not collective. Throws InvalidArgument where a collective call would abort the job.
  virtual void require_running() const {}
  /// Every rank's text, in rank order.
  virtual std::vector<std::string> gather(const std::string& text) { return {text}; }
  virtual std::string broadcast(const std::string& text) { return text; }
  virtual Index least(Index value) { return value; }
  virtual void sum(std::span<double> /*values*/) {}
  /// Fills in this rank's defaults from what it shares with the others on its node.
  virtual Options share_node(const Options& options, bool /*planning_only*/) { return options; }

  Index exchange_bytes(Index host_budget) const { return exchange_bytes_for(size(), host_budget); }
  /// Gives the exchange that memory, and the engine that reaches device arrays, for the passes that follow.
  virtual void use_for_exchange(std::span<std::byte> /*memory*/, Engine& /*engine*/) {}
  /// An array of which each rank holds one of `boxes`, and this one `local`.
  virtual std::unique_ptr<Store> distribute(const Partition& boxes, const View& local);
  /// The same for an array on disk, of which this rank's box is in `file`. The result fills its buffers.
  virtual std::unique_ptr<Store> distribute_file(const Partition& /*boxes*/, Type /*type*/,
                                                 std::unique_ptr<Store> file) {
    return file;
  }
  /// Before the lanes of a sweep that it will supervise start: lets the others reach this rank's parts.
  virtual void open_arrays() {}
  /// Returns when no rank's sweep is running, and stops them all if one fails. Calls `tick` now and then.
  virtual void supervise(Sweep& sweep, const std::function<void()>& tick);
  /// For a short pass, in place of that: runs its one lane on the calling thread, which serves the other
  /// ranks whenever it waits, and until all are done. False on all ranks only if no sweep has failed.
  virtual bool run_on_calling_thread(Sweep& sweep, const std::function<void()>& lane);

  // These are not collective. They work while the team supervises, and `reader` runs on that thread.
  using Reader = std::function<void(std::span<const std::byte>)>;
  virtual void receive_with(const Reader& /*reader*/) {}
  /// For lanes: returns when the other ranks have read the letters. A reader that throws fails its own rank.
  virtual void deliver(std::span<const Letter> /*letters*/) {}
  /// For lanes: says that one has no more tiles.
  virtual void end_lane() {}
  /// Announces a number that only grows, and returns the least that every rank is known to have reached.
  virtual int least_heard(int own) { return own; }

  /// Runs `work`, which makes no collective call. If it throws on any rank, all throw the same.
  void together(const std::function<void()>& work);
  /// The same, and returns whether `work` gave true on any rank.
  bool together_any(const std::function<bool()>& work);
  /// Throws InvalidArgument with `complaint` unless all ranks have the same text.
  void require_same(const std::string& text, const std::string& complaint);
};

}  // namespace bigfft::detail
