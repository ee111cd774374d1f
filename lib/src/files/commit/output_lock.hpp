#pragma once

#include <atomic>
#include <optional>
#include <thread>

#include "stores/file.hpp"

namespace bigfft::detail {

using OnMessage = std::function<void(const std::string&)>;

/// Keeps other runs off an output, by a lock on its checkpoint. Locks may be absent or local to a host, so a
/// marker file also names the process, which touches it every second. Its own host can see whether it is
/// alive. Another host watches the marker, and takes over by replacing one that has fallen silent.
class OutputLock {
 public:
  /// Creates the checkpoint if there is none. Throws InvalidArgument if another run is alive.
  OutputLock(const std::filesystem::path& output, const OnMessage& on_message);
  ~OutputLock();

  const File& checkpoint() const { return checkpoint_; }
  /// Whether a run had left its marker. Its process has ended or fallen silent, but its other ranks may not
  /// have.
  bool was_taken_over() const { return was_taken_over_; }
  /// False once the marker has been deleted or replaced.
  bool is_held() const { return marker_->has_its_name(); }

 private:
  void take_marker(const std::filesystem::path& output, const OnMessage& on_message);

  File checkpoint_;
  std::optional<File> marker_;
  bool was_taken_over_ = false;
  std::jthread heartbeat_;
};

/// A silent run may only be suspended. So on every rank, this stops it from touching its files once another
/// run has taken them over: it trusts its last look at the markers for less time than that run waits.
class Fence {
 public:
  /// The outputs' locks are this run's.
  explicit Fence(const std::vector<std::filesystem::path>& outputs);
  /// Cheap, and for any number of threads. Throws IoError if a lock has been lost.
  void check();
  /// Returns when every fence has noticed the markers that were replaced before the call.
  static void wait_for_others();

 private:
  std::vector<std::pair<std::filesystem::path, std::string>> markers_;  ///< Their outputs and identities.
  std::atomic<double> trusted_until_ = 0;
};

[[noreturn]] void fail_as_lost(const std::filesystem::path& output);

}  // namespace bigfft::detail
