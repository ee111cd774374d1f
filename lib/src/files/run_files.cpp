#include "files/run_files.hpp"

#include <fmt/format.h>

#include <random>

#include "files/room.hpp"
#include "files/spectrum_formats.hpp"
#include "formats/zarr/zarr.hpp"
#include "support/text.hpp"

namespace bigfft::detail {
namespace {

namespace fs = std::filesystem;

bool is_there(const fs::path& path, Index least_bytes = 0) {
  std::error_code error;
  const auto bytes = static_cast<Index>(fs::file_size(path, error));
  return !error && bytes >= least_bytes;
}

[[noreturn]] void refuse_resume(const fs::path& output, const char* change) {
  throw InvalidArgument(
      fmt::format("cannot resume {}: {} since its checkpoint was written; run as before, or without "
                  "--resume to start afresh",
                  output.string(), change));
}

}  // namespace

Index output_bytes_of(const Request& request) { return request.output ? request.output->bytes() : 0; }

RunFiles::RunFiles(Team& team, const FileJob& job, const Request& request)
    : team_(team), job_(job), request_(request), output_path_(request.result.output) {
  team_.together([&] {
    output_path_ = link_target(output_path_);
    if (team_.rank() != 0) return;
    destination_.emplace(output_path_, job.force);
    const std::string text = Checkpoint::read_text(destination_->checkpoint());
    keep(!text.empty());
    if (job.resume) checkpoint_ = Checkpoint::parse(text).value_or(Checkpoint());
    if (checkpoint_.version != Checkpoint::format_version && job.on_message) {
      job.on_message(
          fmt::format("the checkpoint of {} is from an earlier bigfft, which cut the work differently; "
                      "its files are removed, and the job starts afresh",
                      output_path_.string()));
    }
    resumes_ = job.resume && checkpoint_.version == Checkpoint::format_version && can_continue(checkpoint_);
    if (resumes_ && checkpoint_.request != stable_hash(request.fingerprint)) {
      refuse_resume(output_path_, "the input or the options have changed");
    }
  });
  if (const auto resumed = Checkpoint::parse(team_.broadcast(resumes_ ? checkpoint_.text() : ""))) {
    checkpoint_ = *resumed;
    resumes_ = true;
  }
}

RunFiles::~RunFiles() {
  if (destination_ && !kept_ && !destination_->taken_over()) remove_scratch();
}

fs::path RunFiles::folder_of_run(std::uint64_t run) const {
  return request_.output && request_.output->is_folder() ? Destination::folder_path(output_path_, run)
                                                         : fs::path();
}

bool RunFiles::can_continue(const Checkpoint& earlier) const {
  const File& file = destination_->checkpoint();
  if (earlier.run == 0 || file.size() != earlier.file_bytes()) return false;
  if (!earlier.scratch.empty() && !is_there(earlier.scratch, earlier.scratch_bytes)) return false;
  if (earlier.partial_bytes > 0 && !is_there(Destination::partial_path(output_path_), earlier.partial_bytes))
    return false;
  if (const fs::path folder = folder_of_run(earlier.run); !folder.empty() && !formats::zarr::is_node(folder))
    return false;
  for (int rank = 0; rank < earlier.ranks; ++rank) {
    if (earlier.read_count(file, rank) > 0) return true;
  }
  return false;
}

Options RunFiles::replayed(Options options) const {
  if (!resumes_) return options;
  if (options.threads == 0) options.threads = checkpoint_.threads;
  if (options.device_memory == 0) options.device_memory = checkpoint_.device_memory;
  if (options.host_memory == 0) options.host_memory = checkpoint_.host_memory;
  return options;
}

void RunFiles::start(const Schedule& schedule, const Options& options, int writers) {
  const std::uint64_t planned = stable_hash(fmt::format("{}; {}", name_of(options.backend), schedule.text()));
  if (resumes_ && checkpoint_.schedule != planned) {
    refuse_resume(output_path_, "the budgets, the threads, the back end or the number of ranks have changed");
  }
  team_.together([&] {
    if (team_.rank() != 0 || resumes_) return;
    keep(false);
    Checkpoint::discard(destination_->checkpoint());
    std::random_device random;
    checkpoint_ = {std::uint64_t{random()} << 32 | random() | 1,
                   stable_hash(request_.fingerprint),
                   planned,
                   team_.size(),
                   options.threads,
                   options.device_memory,
                   options.host_memory};
    checkpoint_.page_bytes = pages_.page_bytes();
    create(schedule);
  });
  checkpoint_ = Checkpoint::parse(team_.broadcast(checkpoint_.text())).value();
  team_.together([&] { open(writers); });
  // The ranks opened the files by name. If the names are still this run's, they were then too.
  team_.together([&] {
    if (destination_) destination_->require_own_files();
  });
}

void RunFiles::create(const Schedule& schedule) {
  const File& output = destination_->create_partial();
  const fs::path folder = folder_of(output_path_);
  const fs::path scratch_folder = job_.scratch.empty() ? folder : job_.scratch;
  const bool shared = schedule.resumable || schedule.ranks > 1;  // With a later run, or with other ranks.
  const Index scratch = schedule.scratch_bytes;
  checkpoint_.scratch_bytes = scratch;
  const Index metadata = 4 * KiB;
  const Index beside_output = on_one_disk(folder, scratch_folder) ? scratch : 0;
  check_room(folder, (request_.output ? request_.output->disk_bytes() : 0) + metadata + beside_output,
             std::max(output_bytes_ + metadata, checkpoint_.file_bytes()));
  check_room(scratch_folder, scratch, scratch);

  if (output_bytes_ > 0) {
    const bool is_folder = request_.output->is_folder();
    checkpoint_.output_offset =
        request_.output->create(output, is_folder ? destination_->use_folder(checkpoint_.run) : "");
    checkpoint_.partial_bytes = checkpoint_.output_offset + output_bytes_;
    // Beside a folder, the file only holds chunks that tiles have cut, so it is mostly holes.
    is_folder ? output.truncate(checkpoint_.partial_bytes) : output.reserve(checkpoint_.partial_bytes);
    // Another rank may record progress before this one has synced anything.
    if (shared) output.sync();
  }
  // The checkpoint names the scratch file before that exists, so that a later run can always remove it.
  if (scratch > 0)
    checkpoint_.scratch = fs::absolute(scratch_folder / Checkpoint::scratch_name(checkpoint_.run));
  const File& file = destination_->checkpoint();
  const std::string header = checkpoint_.text();
  file.write(0, std::as_bytes(std::span(header)));
  file.reserve(checkpoint_.file_bytes());
  if (shared) file.sync();
  if (scratch == 0) return;
  const File scratch_file(checkpoint_.scratch, File::Mode::create_new);
  scratch_file.copy_permissions(output_path_, fs::perms::owner_read | fs::perms::owner_write);
  scratch_file.reserve(scratch);
}

void RunFiles::open(int writers) {
  const fs::path counts = Destination::checkpoint_path(output_path_);
  const auto require_seen = [&](bool seen, const fs::path& file) {
    if (seen) return;
    throw InvalidArgument(
        fmt::format("the folder {} is not the one that rank 0 sees; the output and --scratch need a "
                    "folder that all ranks share",
                    folder_of(file).string()));
  };
  require_seen(is_there(counts), counts);
  counts_file_.emplace(counts, File::Mode::update);
  require_seen(
      Checkpoint::parse(Checkpoint::read_text(*counts_file_)).value_or(Checkpoint()).run == checkpoint_.run,
      counts);
  if (!checkpoint_.scratch.empty()) {
    require_seen(is_there(checkpoint_.scratch), checkpoint_.scratch);
    pages_.add(scratch_file_.emplace(checkpoint_.scratch, File::Mode::update), checkpoint_.scratch_bytes);
  }
  finished_tiles_ = checkpoint_.read_count(*counts_file_, team_.rank());
  if (output_bytes_ == 0) return;
  output_file_.emplace(Destination::partial_path(output_path_), File::Mode::update);
  pages_.add(*output_file_, checkpoint_.partial_bytes);
  const formats::OutputArray& array = *request_.output;
  if (destination_ && array.is_folder()) destination_->use_folder(checkpoint_.run);
  const File* repacked =
      destination_ && array.is_repacked() ? &destination_->create_repacked(checkpoint_.run) : nullptr;
  output_store_ =
      array.open({output_file_->path(), folder_of_run(checkpoint_.run), checkpoint_.output_offset, repacked},
                 pages_.store(*output_file_, checkpoint_.output_offset, array.description().shape,
                              array.block(), array.description().number.size),
                 writers);
}

std::unique_ptr<Store> RunFiles::scratch(const Home& home) {
  return pages_.store(*scratch_file_, home.offset, home.shape, home.scratch_block);
}

void RunFiles::begin_pass() {
  settle();
  team_.together([&] {
    if (destination_) destination_->require_own_files();
    if (scratch_file_) scratch_file_->reopen();
  });
}

void RunFiles::sync() {
  // After a failed sync Linux drops the pages and reports the next sync as a success.
  if (std::exchange(sync_failed_, true) || pages_.lost_a_write())
    throw IoError(fmt::format("an earlier write for {} has failed", output_path_.string()));
  if (scratch_file_) scratch_file_->sync();
  if (output_file_) output_file_->sync();
  if (output_store_) output_store_->sync();
  sync_failed_ = false;
}

void RunFiles::record(Index finished_tiles) {
  if (finished_tiles <= finished_tiles_) return;
  if (destination_) destination_->require_own_files();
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

/// Records every rank's latest count, while no tile is in flight.
void RunFiles::settle() {
  if (team_.size() == 1 || team_.least(latest_count_ > finished_tiles_ ? 0 : 1) == 1) return;
  team_.together([&] { sync(); });
  team_.together([&] { record(latest_count_); });
}

void RunFiles::sync_output(const std::function<void()>& tick) {
  settle();
  if (output_bytes_ == 0) return;
  // Other ranks see only what is synced. A lone one finishes the output while the disk catches up: if a
  // checkpoint relies on its values, saving that has synced them already.
  const bool alone = team_.size() == 1;
  team_.together([&] {
    if (destination_) destination_->require_own_files();
    if (!alone) sync();
  });
  team_.together([&] {
    if (!alone) output_file_->reopen();
    output_store_->finish(team_.rank(), team_.size(), tick);
    if (alone) sync();
  });
}

bool RunFiles::keep_if_resumable() {
  try {
    settle();
  } catch (const IoError&) {
    // The counts that were recorded before still hold.
  }
  keep(team_.least(-finished_tiles_) < 0);
  return team_.least(kept_ ? 1 : 0) == 1;
}

void RunFiles::abandon() { keep(false); }

void RunFiles::finish_writing(const PowerSpectrum& spectrum) {
  if (destination_ && output_bytes_ == 0)
    destination_->write([&](const auto& append) { write_spectrum_csv(spectrum, append); });
}

void RunFiles::commit() {
  team_.together([&] {
    if (destination_) destination_->commit([&] { remove_scratch(); });
  });
}

void RunFiles::remove_scratch() const {
  std::error_code ignored;
  if (!checkpoint_.scratch.empty()) fs::remove(checkpoint_.scratch, ignored);
}

void RunFiles::keep(bool kept) {
  // Without its checkpoint, no later run could find the scratch file.
  kept_ = kept && (!destination_ || destination_->checkpoint().has_its_name());
  if (destination_) destination_->keep(kept_);
}

}  // namespace bigfft::detail
