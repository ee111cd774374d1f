#pragma once

#include <optional>

#include "execution/resources.hpp"
#include "execution/team.hpp"
#include "files/open/opened_job.hpp"
#include "schedule/schedule.hpp"

namespace bigfft::detail {

/// The back end, budgets and schedule of a file job, which are the same on every rank.
class FilePlan {
 public:
  /// Collective. Gives the job's opening message and its warnings.
  FilePlan(Team& team, const FileJob& job, const OpenedJob& opened, Options given);

  Resources& resources() { return *resources_; }
  const Schedule& schedule() const { return schedule_; }
  /// How many threads may read or write an array, if each holds this much.
  int workers(Index bytes_each) const;

 private:
  int ranks() const { return job_.assumed_ranks.value_or(team_.size()); }
  void say(const std::string& message) const;
  void make_room_for_files();
  std::filesystem::path scratch_folder() const;
  Index file_bytes_in_memory() const;
  Schedule best_schedule() const;
  Setting setting() const;

  Team& team_;
  const FileJob& job_;
  const OpenedJob& opened_;
  std::optional<Resources> resources_;
  Schedule schedule_;
};

}  // namespace bigfft::detail
