#pragma once

#include <optional>

#include "stores/file.hpp"

namespace bigfft::detail {

/// Keeps other runs off an output, by a lock on its checkpoint. Locks may be absent or local to a host, so a
/// marker file also names the process. Only its own host can tell whether that is alive: a run elsewhere that
/// meets no lock takes over, by replacing the marker.
class OutputLock {
 public:
  /// Creates the checkpoint if there is none. Throws InvalidArgument if another run holds the lock.
  OutputLock(const std::filesystem::path& output, const std::filesystem::path& checkpoint);
  ~OutputLock();

  static std::filesystem::path marker_path(const std::filesystem::path& output);

  const File& checkpoint() const { return checkpoint_; }
  /// False once the marker has been deleted or replaced.
  bool is_held() const { return marker_->has_its_name(); }

 private:
  File checkpoint_;
  std::optional<File> marker_;
};

}  // namespace bigfft::detail
