#include "files/commit/destination.hpp"

#include <bigfft/errors.hpp>

#include "files/commit/paths.hpp"
#include "formats/zarr/zarr.hpp"

namespace bigfft::detail {

namespace fs = std::filesystem;

Destination::Destination(Target target, const OnMessage& on_message)
    : target_(std::move(target)), lock_(target_.path, on_message), kept_(checkpoint().size() > 0) {
  settle_moves(target_.path);
  try {
    partial_.emplace(partial_path(target_.path), File::Mode::update);
  } catch (const IoError&) {
    // No earlier run has left one that this run could continue.
  }
}

Destination::~Destination() {
  // While there is a journal, the old output may lie among these files.
  if (kept_ || taken_over() || is_taken(journal_path(target_.path))) return;
  std::error_code ignored;
  fs::remove_all(lock_.is_held() ? folders_path(target_.path) : folder_, ignored);
  if (!folder_.empty()) fs::remove(folders_path(target_.path), ignored);
  if (partial_) partial_->remove();
  checkpoint().remove();
}

void Destination::require_own_files() const {
  if (!lock_.is_held() || !(partial_ ? *partial_ : checkpoint()).has_its_name() ||
      (repacked_ && !repacked_->has_its_name()))
    fail_as_lost(target_.path);
}

const File& Destination::create_partial() {
  if (!lock_.is_held() || !checkpoint().has_its_name()) fail_as_lost(target_.path);
  std::error_code ignored;
  fs::remove(partial_path(target_.path), ignored);
  fs::remove_all(folders_path(target_.path), ignored);
  partial_.emplace(partial_path(target_.path), File::Mode::create_new);
  allow_writing();
  return *partial_;
}

void Destination::allow_writing() const {
  partial_->copy_permissions(target_.path, fs::perms::owner_read | fs::perms::owner_write);
}

void Destination::make_run_folder(std::uint64_t run) {
  folder_ = folder_path(target_.path, run);
  make_folder(folder_.parent_path());
  make_folder(folder_);
}

const File& Destination::create_repacked(std::uint64_t run) {
  require_own_files();
  make_run_folder(run);
  std::error_code ignored;
  fs::remove(folder_ / "repacked", ignored);
  repacked_.emplace(folder_ / "repacked", File::Mode::create_new);
  repacked_->copy_permissions(target_.path, fs::perms::owner_read | fs::perms::owner_write);
  return *repacked_;
}

const fs::path& Destination::use_folder(std::uint64_t run) {
  make_run_folder(run);
  if (std::error_code ignored; fs::is_directory(target_.path, ignored))
    File(folder_, File::Mode::read).copy_permissions(target_.path, fs::perms::owner_all);
  return folder_;
}

void Destination::sync() const {
  if (!partial_) fail_as_lost(target_.path);
  (repacked_ ? *repacked_ : *partial_).sync();
  require_own_files();
}

void Destination::close() { (repacked_ ? *repacked_ : *partial_).reopen(File::Mode::read); }

std::vector<Move> Destination::prepare_moves(bool force) {
  const fs::path& output = target_.path;
  check_target(target_, force, {});
  require_own_files();
  const auto suffix_of = [&](const fs::path& path) { return path.string().substr(output.string().size()); };
  if (!target_.is_folder()) {
    const File& file = repacked_ ? *repacked_ : *partial_;
    file.copy_permissions(output);
    return {{output, suffix_of(file.path())}};
  }
  std::vector<Move> moves;
  for (const fs::path& inner :
       formats::zarr::write_documents(target_.arrays, folder_, target_.joins_store() ? output : "")) {
    const Move& move = moves.emplace_back(Move{output, suffix_of(folder_), inner});
    const bool is_folder = fs::is_directory(move.from());
    if (fs::is_directory(move.to()) == is_folder)
      File(move.from(), File::Mode::read)
          .copy_permissions(move.to(), is_folder ? fs::perms::owner_all : fs::perms::owner_write);
  }
  File(folder_, File::Mode::read).sync_file_system();
  return moves;
}

}  // namespace bigfft::detail
