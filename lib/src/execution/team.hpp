#pragma once

#include <memory>
#include <span>
#include <string>

#include "execution/sweep.hpp"
#include "stores/store.hpp"

namespace bigfft::detail {

/// The processes that run a job together. This class is a team of one; the MPI library derives from it.
/// Calls are collective, but for `rank`, `size` and those on the exchange's memory.
class Team {
 public:
  virtual ~Team() = default;

  virtual int rank() const { return 0; }
  virtual int size() const { return 1; }
  /// Every rank's text, in rank order.
  virtual std::vector<std::string> gather(const std::string& text) { return {text}; }
  virtual std::string broadcast(const std::string& text) { return text; }
  virtual Index least(Index value) { return value; }
  virtual void sum(std::span<double> /*values*/) {}
  /// Fills in this rank's defaults from what it shares with the others on its node.
  virtual Options share_node(const Options& options, bool /*planning_only*/) { return options; }

  /// The host memory that moving tiles between ranks takes of a budget.
  virtual Index exchange_bytes(Index /*host_budget*/) const { return 0; }
  /// Gives it that memory, for the passes that follow.
  virtual void use_for_exchange(std::span<std::byte> /*memory*/) {}
  /// An array of which each rank holds one of `boxes`, and this one `local`.
  virtual std::unique_ptr<Store> distribute(const std::vector<Box>& boxes, const View& local);
  /// Returns when no rank's sweep is running, and stops them all if one fails. Calls `tick` now and then.
  virtual void supervise(Sweep& sweep, const std::function<void()>& tick);

  /// Runs `work`, which makes no collective call. If it throws on any rank, all throw the same.
  void together(const std::function<void()>& work);
  /// Throws InvalidArgument with `complaint` unless all ranks have the same text.
  void require_same(const std::string& text, const std::string& complaint);
};

}  // namespace bigfft::detail
