#include <fmt/format.h>

#include <algorithm>
#include <random>

#include <bigfft/errors.hpp>

#include "files/commit/paths.hpp"
#include "files/resume/run_files.hpp"
#include "stores/room.hpp"
#include "support/text.hpp"

// How RunFiles begins: it continues an earlier run's files, or makes new ones.
namespace bigfft::detail {
namespace {

namespace fs = std::filesystem;

bool is_there(const fs::path& path, Index least_bytes = 0) {
  std::error_code error;
  const auto bytes = static_cast<Index>(fs::file_size(path, error));
  return !error && bytes >= least_bytes;
}

std::optional<Checkpoint> checkpoint_in(const File& file) {
  return Checkpoint::parse(Checkpoint::read_text(file));
}

std::string discarding_message(const Target& target, const std::string& reason) {
  return fmt::format("warning: the saved progress of {} is discarded, and the job starts afresh: {}",
                     target.given.string(), reason);
}

}  // namespace

void RunFiles::recover(const fs::path& output, const OnMessage& on_message) {
  const fs::path path = link_target(output);
  if (!is_taken(journal_path(path))) return;
  const Destination settled({output, path}, on_message);
}

RunFiles::RunFiles(Team& team, RunDescription run) : team_(team), run_(std::move(run)) {
  team_.together([&] {
    if (run_.resume && run_.restart)
      throw InvalidArgument("`resume` continues a stopped run and `restart` discards it; give only one");
    targets_ = targets_of(run_.arrays, run_.side_files);
    std::vector<std::string> input_files;
    for (const RunInput& input : run_.inputs) {
      identities_.push_back(input.identity());
      input_files.insert(input_files.end(), input.files.begin(), input.files.end());
    }
    if (team_.rank() != 0) return;
    for (const Target& target : targets_) recover(target.path, run_.on_message);
    for (const Target& target : targets_) check_target(target, run_.force, input_files);
    if (std::error_code ignored; !fs::is_directory(scratch_folder(), ignored)) {
      throw InvalidArgument(
          fmt::format("there is no scratch folder {}; create it first", run_.scratch.string()));
    }
    for (const Target& target : targets_) destinations_.emplace_back(target, run_.on_message);
    if (team_.size() > 1 && destinations_[0].lock().was_taken_over()) Fence::wait_for_others();
    find_earlier_run();
  });
  if (const auto earlier = Checkpoint::parse(team_.broadcast(continues_ ? checkpoint_.text() : ""))) {
    checkpoint_ = *earlier;
    continues_ = kept_ = true;
  }
}

fs::path RunFiles::scratch_folder() const {
  return run_.scratch.empty() ? folder_of(targets_.at(0).path) : run_.scratch;
}

std::size_t RunFiles::number_of(const formats::OutputArray* array) const {
  return std::ranges::find(run_.arrays, array) - run_.arrays.begin();
}

Index RunFiles::partial_bytes(const Target& target, const Checkpoint& checkpoint) const {
  Index end = 0;
  for (const formats::OutputArray* array : target.arrays)
    end = std::max(end, checkpoint.offsets.at(number_of(array)) + array->bytes());
  return end;
}

std::uint64_t RunFiles::request_hash() const {
  std::string text = run_.fingerprint;
  for (const std::string& identity : identities_) text += '\n' + identity;
  for (const Target& target : targets_) {
    for (const formats::OutputArray* array : target.arrays) {
      const formats::OutputDescription& output = array->stored().description();
      text += fmt::format("\n{} {} {} {} {} {}", number_of(array), target.path.filename().string(),
                          output.name, output.is_named(), shape_text(output.shape), output.number.name());
    }
  }
  return stable_hash(text);
}

void RunFiles::find_earlier_run() {
  const File& file = destinations_[0].checkpoint();
  if (!Checkpoint::may_hold_progress(file)) {
    const std::optional<Checkpoint> own = checkpoint_in(file);
    for (const Destination& other : destinations_) {
      const bool is_copy = own && checkpoint_in(other.checkpoint()).value_or(Checkpoint()).run == own->run;
      if (!is_copy && Checkpoint::may_hold_progress(other.checkpoint()))
        discarding_ = discarding_message(other.target(), "it is of another job");
    }
    return;
  }
  const std::optional<Checkpoint> earlier = checkpoint_in(file);
  if (run_.restart) {
    discarding_ = fmt::format("discarding the saved progress of {}", targets_[0].given.string());
  } else if (!earlier) {
    discarding_ =
        discarding_message(targets_[0], "its checkpoint is of another version of bigfft, or damaged");
  } else if (earlier->request != request_hash() || earlier->offsets.size() != run_.arrays.size()) {
    give_up_earlier_run("the input or the options have changed");
  } else if (!has_all_files(*earlier)) {
    discarding_ = discarding_message(targets_[0], "some of its files are missing or cut short");
  } else if (!run_.fingerprint_is_whole && !run_.resume) {
    discarding_ =
        discarding_message(targets_[0], "a job with a function of yours continues only with `resume`");
  } else if (earlier->ranks != team_.size()) {
    give_up_earlier_run(fmt::format("the number of ranks was {}", earlier->ranks));
  } else {
    checkpoint_ = *earlier;
    continues_ = true;
  }
}

void RunFiles::give_up_earlier_run(const std::string& reason) {
  if (run_.resume) {
    throw InvalidArgument(
        fmt::format("`resume` cannot continue {}: {}; run as before, or discard its progress with `restart`",
                    targets_[0].given.string(), reason));
  }
  discarding_ = discarding_message(targets_[0], reason);
  continues_ = false;
}

bool RunFiles::has_all_files(const Checkpoint& earlier) const {
  if (destinations_[0].checkpoint().size() != earlier.file_bytes()) return false;
  if (!earlier.scratch.empty() && !is_there(earlier.scratch, earlier.scratch_bytes)) return false;
  return std::ranges::all_of(destinations_, [&](const Destination& destination) {
    const Target& target = destination.target();
    // Another job may have written one of the outputs since.
    return target.arrays.empty() ||
           (checkpoint_in(destination.checkpoint()).value_or(Checkpoint()).run == earlier.run &&
            destination.partial_bytes() >= partial_bytes(target, earlier) &&
            (!target.is_folder() || is_taken(folder_path(target.path, earlier.run))));
  });
}

Options RunFiles::replayed(Options options) const {
  if (!continues_) return options;
  if (options.threads == 0) options.threads = checkpoint_.threads;
  if (options.device_memory == 0) options.device_memory = checkpoint_.device_memory;
  if (options.host_memory == 0) options.host_memory = checkpoint_.host_memory;
  return options;
}

void RunFiles::start(const RunPlan& plan) {
  const Options& options = plan.options;
  const std::uint64_t planned = stable_hash(fmt::format("{}; {}", name_of(options.backend), plan.tiles));
  if (continues_ && checkpoint_.schedule != planned)
    give_up_earlier_run("the budgets, the threads, the GPUs or the back end have changed");
  team_.together([&] {
    if (continues_)
      return say(fmt::format("continuing from the saved progress of {}", targets_[0].given.string()));
    if (!discarding_.empty()) say(discarding_);
    keep(false);
    if (team_.rank() != 0) return;
    for (const Destination& destination : destinations_)
      Checkpoint::discard(destination.checkpoint(), scratch_folder());
    std::random_device random;
    checkpoint_ = {.run = std::uint64_t{random()} << 32 | random() | 1,
                   .request = request_hash(),
                   .schedule = planned,
                   .ranks = team_.size(),
                   .threads = options.threads,
                   .device_memory = options.device_memory,
                   .host_memory = options.host_memory,
                   .wants_resume = plan.wants_resume,
                   .scratch_bytes = plan.scratch_bytes,
                   .page_bytes = pages_.page_bytes(),
                   .state_size = plan.state_size,
                   .offsets = std::vector<Index>(run_.arrays.size())};
    create(plan);
  });
  checkpoint_ = Checkpoint::parse(team_.broadcast(checkpoint_.text())).value();
  team_.together([&] { open(plan); });
  // The ranks opened the files by name. If the names are still this run's, they were then too.
  team_.together([&] { require_own_files(); });
}

void RunFiles::check_disks(Index scratch_bytes) const {
  struct Need {
    fs::path folder;
    Index bytes = 0;
    Index largest_file = 0;
    Index chunks = 0;
  };
  std::vector<Need> needs;
  for (const Target& target : targets_) {
    constexpr Index metadata = 4 * KiB;
    Need need{folder_of(target.path), metadata, metadata};
    for (const formats::OutputArray* array : target.arrays) {
      need.bytes += array->disk_bytes();
      need.largest_file += array->bytes();
      if (target.is_folder())
        need.chunks += Tiling(box_of(array->description().shape), array->grain()).count();
    }
    need.largest_file = std::max(need.largest_file, checkpoint_.file_bytes());
    needs.push_back(need);
  }
  needs.push_back({scratch_folder(), scratch_bytes, scratch_bytes});
  for (const Need& need : needs) {
    Need on_disk;
    for (const Need& other : needs) {
      if (!on_one_disk(need.folder, other.folder)) continue;
      on_disk.bytes += other.bytes;
      on_disk.chunks += other.chunks;
    }
    check_room(need.folder, on_disk.bytes, need.largest_file);
    check_inodes(need.folder, on_disk.chunks);
  }
}

void RunFiles::create(const RunPlan& plan) {
  const bool shared = plan.resumable || team_.size() > 1;  // With a later run, or with other ranks.
  std::vector<const File*> partials;
  for (Destination& destination : destinations_) partials.push_back(&destination.create_partial());
  check_disks(plan.scratch_bytes);
  for (std::size_t i = 0; i < targets_.size() && !targets_[i].arrays.empty(); ++i) {
    const Target& target = targets_[i];
    const File& partial = *partials[i];
    const std::vector<Index> offsets = target.arrays[0]->create_together(
        target.arrays, partial, target.is_folder() ? destinations_[i].use_folder(checkpoint_.run) : "");
    for (std::size_t j = 0; j < offsets.size(); ++j)
      checkpoint_.offsets[number_of(target.arrays[j])] = offsets[j];
    // Beside a folder, the file only holds chunks that tiles have cut, so it is mostly holes.
    const Index bytes = partial_bytes(target, checkpoint_);
    target.is_folder() ? partial.truncate(bytes) : partial.reserve(bytes);
    // Another rank may record progress before this one has synced anything.
    if (shared) partial.sync();
  }
  // The checkpoint names the scratch file before that exists, so that a later run can always remove it.
  if (plan.scratch_bytes > 0)
    checkpoint_.scratch = fs::absolute(scratch_folder() / Checkpoint::scratch_name(checkpoint_.run));
  // The copies beside the other arrays only say whose their partial files are.
  const std::string header = checkpoint_.text();
  for (std::size_t i = 0; i < targets_.size() && (i == 0 || !targets_[i].arrays.empty()); ++i) {
    const File& file = destinations_[i].checkpoint();
    file.write(0, std::as_bytes(std::span(header)));
    if (i == 0) file.reserve(checkpoint_.file_bytes());
    if (shared) file.sync();
  }
  if (plan.scratch_bytes == 0) return;
  const File scratch_file(checkpoint_.scratch, File::Mode::create_new);
  scratch_file.copy_permissions(targets_[0].path, fs::perms::owner_read | fs::perms::owner_write);
  scratch_file.reserve(plan.scratch_bytes);
}

void RunFiles::open(const RunPlan& plan) {
  const auto require_seen = [&](bool seen, const fs::path& file) {
    if (seen) return;
    throw InvalidArgument(
        fmt::format("the folder {} is not the one that rank 0 sees; the output and `scratch` need a "
                    "folder that all ranks share",
                    folder_of(file).string()));
  };
  std::vector<fs::path> shared_outputs;
  for (std::size_t i = 0; i < targets_.size() && (i == 0 || !targets_[i].arrays.empty()); ++i) {
    const fs::path header = checkpoint_path(shared_outputs.emplace_back(targets_[i].path));
    require_seen(
        is_there(header) &&
            checkpoint_in(File(header, File::Mode::read)).value_or(Checkpoint()).run == checkpoint_.run,
        header);
  }
  fence_.emplace(shared_outputs);
  const auto fenced = [&](const fs::path& path) {
    File file(path, File::Mode::update);
    file.guard_with([this] { fence_->check(); });
    return file;
  };
  counts_file_.emplace(fenced(checkpoint_path(targets_[0].path)));
  finished_tiles_ = checkpoint_.read_count(*counts_file_, team_.rank());
  if (!checkpoint_.scratch.empty()) {
    require_seen(is_there(checkpoint_.scratch), checkpoint_.scratch);
    pages_.add(scratch_file_.emplace(fenced(checkpoint_.scratch)), checkpoint_.scratch_bytes);
  }
  stores_.resize(run_.arrays.size());
  for (std::size_t i = 0; i < targets_.size() && !targets_[i].arrays.empty(); ++i) {
    const Target& target = targets_[i];
    const File& partial = partial_files_.emplace_back(fenced(partial_path(target.path)));
    pages_.add(partial, partial_bytes(target, checkpoint_));
    formats::OutputSite site{partial.path(),
                             target.is_folder() ? folder_path(target.path, checkpoint_.run) : ""};
    if (team_.rank() == 0 && target.is_folder()) destinations_[i].use_folder(checkpoint_.run);
    if (team_.rank() == 0 && target.is_repacked())
      site.repacked = &destinations_[i].create_repacked(checkpoint_.run);
    for (const formats::OutputArray* array : target.arrays) {
      const std::size_t number = number_of(array);
      const formats::OutputDescription& stored = array->stored().description();
      site.offset = checkpoint_.offsets[number];
      stores_[number] = array->open(
          site, pages_.store(partial, site.offset, stored.shape, array->stored().block(), stored.number.size),
          plan.writers.at(number));
    }
  }
}

}  // namespace bigfft::detail
