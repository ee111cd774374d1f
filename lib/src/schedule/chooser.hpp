#pragma once

#include "schedule/candidates.hpp"

namespace bigfft::detail {

/// What a candidate is completed under.
struct Allowance {
  Index device = 0;
  Index host = 0;  ///< Without what is reserved, and without a GPU's staging ring.
  bool on_disk = false;
  bool exact = false;
  bool uses_card = true;  ///< For homes.
};

/// Gives each of a list of candidates its tiles, homes and buffers, and takes the cheapest.
class Chooser {
 public:
  Chooser(std::vector<Candidate> candidates, Setting setting, const EngineModel& engine)
      : candidates_(std::move(candidates)), setting_(std::move(setting)), engine_(engine) {}

  /// For homes in memory.
  Allowance allowance_for(const Options& options) const;
  /// With `any`, the first schedule that fits will do.
  std::optional<Schedule> cheapest(Allowance allowed, bool any) const;

 private:
  Index least_tile_bytes() const;
  bool fit_to_engine(const Schedule& schedule, Pass& pass, const Allowance& allowed) const;
  bool shares_one_buffer(const Pass& pass, bool on_disk) const;
  Chooser inner_chooser(const Schedule& schedule, const Pass& pass, bool on_disk) const;
  std::optional<Schedule> plan_tile(const Pass& outer, Shape tile, const Allowance& allowed);
  bool fit_to_buffers(const Schedule& schedule, Pass& pass, const Allowance& allowed, Index budget) const;
  Index least_buffer_bytes(const Schedule& schedule) const;
  std::optional<Index> fit_engine_tiles(Schedule& schedule, const Allowance& allowed) const;
  std::optional<Schedule> complete(const Candidate& candidate, const Allowance& allowed) const;
  std::optional<Schedule> complete(Schedule schedule, Allowance allowed) const;

  std::vector<Candidate> candidates_;
  Setting setting_;
  const EngineModel& engine_;
};

}  // namespace bigfft::detail
