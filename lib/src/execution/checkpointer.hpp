#pragma once

#include "schedule/schedule.hpp"
#include "stores/store.hpp"

namespace bigfft::detail {

/// The scratch file of a run that can be resumed, and this rank's record of the tiles that are safely on
/// disk.
class Checkpointer {
 public:
  virtual ~Checkpointer() = default;

  /// Valid until the next `begin_pass`.
  virtual std::unique_ptr<Store> scratch(const Home& home) = 0;
  /// Collective.
  virtual void begin_pass() = 0;
  /// Tiles are counted through all passes.
  virtual Index finished_tiles() const = 0;
  /// Syncs the data, then records the count. Among ranks, a later call or `begin_pass` records it.
  virtual void save(Index finished_tiles) = 0;
};

}  // namespace bigfft::detail
