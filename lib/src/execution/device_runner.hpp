#pragma once

#include "execution/workshop.hpp"

namespace bigfft::detail {

/// Lanes that copy at the same time each count that time, but a stage cannot be busy for longer than its
/// pass.
void finish_times(std::span<PassReport> passes);

/// Runs a DeviceSchedule in a workshop whose arenas are large enough for it.
class DeviceRunner {
 public:
  DeviceRunner(Workshop& workshop, DeviceSchedule schedule);

  struct Run {
    Tile tile;        ///< No larger than the shape that was planned.
    std::byte* side;  ///< The schedule's `side_bytes` of the host arena.
    std::span<double> sums;
    std::span<PassReport> reports;  ///< One for each pass, to which its times are added.
    Monitor monitor;
  };
  void run(const Run& run) const;
  const DeviceSchedule& schedule() const { return schedule_; }

 private:
  Pieces intermediate(const Run& run) const;
  Pieces kernel_spectrum(const Run& run) const;

  Workshop& workshop_;
  DeviceSchedule schedule_;
  std::vector<std::unique_ptr<Program>> programs_;
};

}  // namespace bigfft::detail
