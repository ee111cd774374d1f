#pragma once

#include "execution/device_runner.hpp"
#include "execution/team.hpp"
#include "schedule/host_schedule.hpp"

namespace bigfft::detail {

/// The files of a disk run, and this rank's record of the tiles that are safely in them.
class Ledger {
 public:
  virtual ~Ledger() = default;

  /// The result of `writer` in the scratch file; valid until the next `begin_pass`.
  virtual std::unique_ptr<Store> scratch(const HostPass& writer) = 0;
  /// Collective.
  virtual void begin_pass() = 0;
  /// Tiles are counted through all passes.
  virtual Index finished_tiles() const = 0;
  /// Syncs the data, then records the count. Among ranks, a later call or `begin_pass` records it.
  virtual void save(Index finished_tiles) = 0;
};

struct HostStores {
  Source* input = nullptr;
  Source* kernel = nullptr;
  Sink* output = nullptr;
  Ledger* ledger = nullptr;  ///< For a schedule on disk.
};

/// The figures of a schedule that has not run.
Report planned_report(const HostSchedule& schedule, const Workshop& workshop);

/// Collective: makes each figure the largest of any rank.
void take_largest(Memory& memory, Team& team);

/// Runs this rank's part of a HostSchedule.
class HostRunner {
 public:
  /// Reserves the memory and makes the FFT plans. Not collective.
  HostRunner(Workshop& workshop, Team& team, HostSchedule schedule, Index exchange_bytes);

  /// Collective. `sums` gets the total over all ranks.
  Report run(const HostStores& stores, std::span<double> sums, const Monitor& monitor);
  const HostSchedule& schedule() const { return schedule_; }

  /// What it uses of the host arena: the schedule's part, then the exchange's.
  Index arena_bytes() const { return schedule_.arena_bytes + exchange_bytes_; }

 private:
  class PassRun;

  Workshop& workshop_;
  Team& team_;
  HostSchedule schedule_;
  Index exchange_bytes_;
  std::vector<std::optional<DeviceRunner>> inner_;
  ThreadPool threads_;
};

}  // namespace bigfft::detail
