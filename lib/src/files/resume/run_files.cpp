#include "files/resume/run_files.hpp"

#include <fmt/format.h>

#include <algorithm>

#include <bigfft/errors.hpp>

// How RunFiles saves progress, and ends.
namespace bigfft::detail {

RunFiles::~RunFiles() { remove_files(); }

void RunFiles::remove_files() {
  stores_.clear();
  // On NFS, a file that is removed while it is open stays until it is closed, and keeps its folder.
  partial_files_.clear();
  scratch_file_.reset();
  counts_file_.reset();
  std::error_code ignored;
  if (!destinations_.empty() && !kept_ && !destinations_[0].taken_over() && !checkpoint_.scratch.empty())
    std::filesystem::remove(checkpoint_.scratch, ignored);
  destinations_.clear();
}

void RunFiles::say(const std::string& message) const {
  if (team_.rank() == 0 && run_.on_message) run_.on_message(message);
}

void RunFiles::require_own_files() const {
  for (const Destination& destination : destinations_) destination.require_own_files();
}

std::unique_ptr<Store> RunFiles::scratch(const Home& home) {
  return pages_.store(*scratch_file_, home.offset, home.shape, home.scratch_block);
}

/// A close that fails does not say which writes were lost, so no count can be trusted after it.
void RunFiles::discard_if_failed(const std::function<void()>& closing) {
  try {
    team_.together(closing);
  } catch (const IoError&) {
    abandon();
    throw;
  }
}

void RunFiles::begin_pass() {
  settle();
  team_.together([&] { require_own_files(); });
  // Only another rank's writes need it.
  if (scratch_file_ && team_.size() > 1) discard_if_failed([&] { scratch_file_->reopen(); });
}

void RunFiles::sync() {
  // After a failed sync Linux drops the pages and reports the next sync as a success.
  if (std::exchange(sync_failed_, true) || pages_.lost_a_write())
    throw IoError(fmt::format("an earlier write for {} has failed", targets_[0].given.string()));
  if (scratch_file_) scratch_file_->sync();
  for (const File& file : partial_files_) file.sync();
  for (const auto& store : stores_) store->sync();
  sync_failed_ = false;
}

void RunFiles::record(Index finished_tiles) {
  if (finished_tiles <= finished_tiles_ || abandoned_) return;
  require_own_files();
  checkpoint_.write_count(*counts_file_, team_.rank(), finished_tiles);
  finished_tiles_ = finished_tiles;
  keep(true);
}

void RunFiles::save(Index finished_tiles) {
  latest_count_ = finished_tiles;
  if (team_.size() == 1) {
    if (finished_tiles > finished_tiles_) sync();
    return record(finished_tiles);
  }
  // Other ranks wrote the ends of these tiles' runs. A rank starts a round of syncs only when all have ended
  // the last, so everything that came before one round is on disk when all have ended the next.
  if (team_.least_heard(rounds_) < rounds_) return;
  record(waiting_counts_[0]);
  waiting_counts_ = {waiting_counts_[1], finished_tiles};
  sync();
  team_.least_heard(++rounds_);
}

void RunFiles::save_state(Index finished_tiles, std::span<const double> state) {
  team_.together([&] { sync(); });
  team_.together([&] {
    require_own_files();
    if (team_.rank() == 0) checkpoint_.write_state(*counts_file_, state);
    record(latest_count_ = finished_tiles);
  });
}

std::vector<double> RunFiles::saved_state() {
  std::string bytes;
  team_.together([&] {
    if (team_.rank() == 0) bytes = checkpoint_.read_state(*counts_file_);
  });
  bytes = team_.broadcast(bytes);
  std::vector<double> state(bytes.size() / sizeof(double));
  std::ranges::copy(std::as_bytes(std::span(bytes)), std::as_writable_bytes(std::span(state)).begin());
  return state;
}

/// Records every rank's latest count, while no tile is in flight.
void RunFiles::settle() {
  if (team_.size() == 1 || team_.least(latest_count_ > finished_tiles_ ? 0 : 1) == 1) return;
  team_.together([&] { sync(); });
  team_.together([&] { record(latest_count_); });
}

void RunFiles::attempt(const std::function<void()>& work) {
  try {
    work();
  } catch (const InvalidArgument&) {
    abandon();
    throw;
  } catch (const Cancelled& error) {
    if (!keep_if_resumable()) throw;
    throw Paused(fmt::format("{}; progress is saved, and the same {} continues from there", error.what(),
                             run_.fingerprint_is_whole ? "command" : "job with `resume`"));
  } catch (...) {
    if (!run_.outlasts_errors) abandon();
    keep_if_resumable();
    throw;
  }
}

bool RunFiles::keep_if_resumable() {
  if (abandoned_) return false;
  try {
    settle();
  } catch (const IoError&) {
    // The counts that were recorded before still hold.
  }
  keep(team_.least(-finished_tiles_) < 0);
  return team_.least(kept_ ? 1 : 0) == 1;
}

void RunFiles::abandon() {
  abandoned_ = true;
  keep(false);
  if (continues_)
    say(fmt::format("warning: the saved progress of {} is discarded, as it cannot give a right result",
                    targets_[0].given.string()));
}

void RunFiles::keep(bool kept) {
  // Without its checkpoint, no later run could find the scratch file.
  kept_ = kept && (destinations_.empty() || destinations_[0].checkpoint().has_its_name());
  for (std::size_t i = 0; i < destinations_.size(); ++i)
    destinations_[i].keep(kept_ && (i == 0 || !targets_[i].arrays.empty()));
}

void RunFiles::finish_arrays(const std::function<void()>& tick) {
  team_.together([&] {
    for (std::size_t i = 0; i < identities_.size(); ++i) {
      if (run_.inputs[i].identity() == identities_[i]) continue;
      throw InvalidArgument(
          fmt::format("{} changed while it was being read; run again", run_.inputs[i].label));
    }
  });
  settle();
  if (stores_.empty()) return;
  // Other ranks see only what is synced. A lone one finishes the output while the disk catches up: if a
  // checkpoint relies on its values, saving that has synced them already.
  const bool alone = team_.size() == 1;
  team_.together([&] {
    require_own_files();
    if (!alone) sync();
  });
  if (!alone) {
    discard_if_failed([&] {
      for (File& file : partial_files_) file.reopen();
    });
  }
  team_.together([&] {
    for (const auto& store : stores_) store->finish(team_.rank(), team_.size(), tick);
    if (alone) sync();
  });
  for (const auto& store : stores_) {
    for (int level = 1; level <= store->coarser_levels(); ++level)
      team_.together([&] { store->make_level(level, team_.rank(), team_.size(), tick); });
  }
}

void RunFiles::write_side_file(std::size_t side_file, const std::function<void(const Append&)>& produce) {
  if (team_.rank() != 0) return;
  const File& file = destinations_.at(targets_.size() - run_.side_files.size() + side_file).create_partial();
  produce([&](std::string_view text) { file.write(file.size(), std::as_bytes(std::span(text))); });
}

void RunFiles::commit(const std::function<void()>& before) {
  keep(team_.least(-finished_tiles_) < 0);
  team_.together([&] { require_own_files(); });
  discard_if_failed([&] {
    if (scratch_file_) scratch_file_->close();
    for (File& file : partial_files_) file.close();
  });
  team_.together([&] {
    for (Destination& destination : destinations_) destination.sync();
  });
  discard_if_failed([&] {
    for (Destination& destination : destinations_) destination.close();
  });
  team_.together([&] {
    if (team_.rank() != 0) return;
    before();
    try {
      std::vector<Move> moves;
      // The first output appears last, so whoever sees it has the others too.
      for (std::size_t i = destinations_.size(); i-- > 0;)
        std::ranges::move(destinations_[i].prepare_moves(run_.force), std::back_inserter(moves));
      move_together(std::move(moves));
    } catch (const Error&) {
      for (const Destination& destination : destinations_) destination.allow_writing();
      throw;
    }
    keep(false);
    remove_files();
  });
}

}  // namespace bigfft::detail
