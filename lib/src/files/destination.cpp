#include "files/destination.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <algorithm>

#include <bigfft/errors.hpp>

#include "formats/zarr/zarr.hpp"
#include "support/text.hpp"

namespace bigfft::detail {

namespace fs = std::filesystem;

namespace {

fs::path folders_of(const fs::path& output) { return Destination::folder_path(output, 0).parent_path(); }

bool lies_in(const fs::path& inner, const fs::path& outer) {
  return std::ranges::mismatch(inner, outer).in2 == outer.end();
}

fs::path resolved(const fs::path& path) {
  std::error_code ignored;
  return fs::weakly_canonical(fs::absolute(path), ignored);
}

/// Refuses to write in a folder that is an input, or to replace one that holds an input.
void check_folders(const fs::path& target, const std::vector<std::string>& inputs) {
  const fs::path output = resolved(target);
  for (const fs::path input : inputs) {
    if (!lies_in(output, input) && !lies_in(input, output) && !lies_in(input, folders_of(output))) continue;
    throw InvalidArgument(
        fmt::format("{} overlaps the input {}, and inputs are never written to; choose another name",
                    target.string(), input.string()));
  }
}

}  // namespace

void check_is_apart(const fs::path& picture, const fs::path& output) {
  if (!lies_in(resolved(link_target(picture)), resolved(link_target(output)))) return;
  throw InvalidArgument(fmt::format("{} is named for both the output and the picture", output.string()));
}

fs::path folder_of(const fs::path& file) { return file.has_parent_path() ? file.parent_path() : "."; }

fs::path link_target(fs::path path) {
  std::error_code error;
  while (fs::is_symlink(path, error)) {
    // The system decides, since it does not follow a stranger's link in a folder such as /tmp.
    if (!fs::status_known(fs::status(path, error)))
      throw InvalidArgument(fmt::format("cannot follow the link {}: {}", path.string(), error.message()));
    path = path.parent_path() / fs::read_symlink(path);
  }
  return path;
}

void check_destination(const fs::path& path, bool force, const std::vector<std::string>& inputs,
                       bool is_folder) {
  const fs::path target = link_target(path);
  std::error_code ignored;
  if (!fs::is_directory(folder_of(target), ignored)) {
    throw InvalidArgument(
        fmt::format("cannot write {}: there is no folder {}", path.string(), folder_of(target).string()));
  }
  for (const fs::path& written : {path, Destination::partial_path(target),
                                  Destination::checkpoint_path(target), OutputLock::marker_path(target)}) {
    for (const std::string& input : inputs) {
      if (!fs::equivalent(written, input, ignored)) continue;
      throw InvalidArgument(fmt::format(
          "{} is an input, and inputs are never written to; choose another name", written.string()));
    }
  }
  check_folders(target, inputs);
  if (lower_case(target.extension().string()).starts_with(".bigfft-")) {
    throw InvalidArgument(fmt::format(
        "cannot write {}: names that end in .bigfft-* are for a run's own files; choose another name",
        target.string()));
  }
  if (is_folder && fs::is_directory(path, ignored)) {
    if (!formats::zarr::is_node(path)) {
      throw InvalidArgument(fmt::format(
          "{} is a folder but not a Zarr store, so not even --force replaces it; choose another name",
          path.string()));
    }
  } else if (!target.has_filename() || (fs::exists(path, ignored) && !fs::is_regular_file(path, ignored))) {
    throw InvalidArgument(
        fmt::format("cannot write '{}': it is not the name of a regular file", path.string()));
  }
  if (!force && fs::exists(fs::symlink_status(path, ignored))) {
    throw InvalidArgument(
        fmt::format("{} exists; choose another name, or replace it with --force", path.string()));
  }
}

Destination::Destination(const fs::path& output, bool force)
    : output_(link_target(output)), force_(force), lock_(output_, checkpoint_path(output_)) {
  try {
    partial_.emplace(partial_path(output_), File::Mode::update);
  } catch (const IoError&) {
    // No earlier run has left one that this run could continue.
  }
}

Destination::~Destination() {
  if (kept_ || taken_over()) return;
  remove_folder();
  if (partial_) partial_->remove();
  checkpoint().remove();
}

fs::path Destination::partial_path(const fs::path& output) { return output.string() + ".bigfft-partial"; }

fs::path Destination::folder_path(const fs::path& output, std::uint64_t run) {
  return fmt::format("{}.bigfft-folder/{:x}", output.string(), run);
}

fs::path Destination::checkpoint_path(const fs::path& output) {
  return output.string() + ".bigfft-checkpoint";
}

void Destination::fail_as_lost() const {
  throw IoError(
      fmt::format("this run's files {0}.bigfft-* were deleted, or another run has taken them over, so it "
                  "cannot write {0}",
                  output_.string()));
}

void Destination::require_own_files() const {
  if (!lock_.is_held() || !(partial_ ? *partial_ : checkpoint()).has_its_name()) fail_as_lost();
  if (repacked_ && !repacked_->has_its_name()) fail_as_lost();
}

const File& Destination::create_partial() {
  if (!lock_.is_held() || !checkpoint().has_its_name()) fail_as_lost();
  std::error_code ignored;
  fs::remove(partial_path(output_), ignored);
  fs::remove_all(folders_of(output_), ignored);
  partial_.emplace(partial_path(output_), File::Mode::create_new);
  partial_->copy_permissions(output_, fs::perms::owner_read | fs::perms::owner_write);
  return *partial_;
}

void Destination::make_folder(std::uint64_t run) {
  folder_ = folder_path(output_, run);
  std::error_code error;
  fs::create_directories(folder_, error);
  if (error) throw IoError(fmt::format("cannot create {}: {}", folder_.string(), error.message()));
}

const File& Destination::create_repacked(std::uint64_t run) {
  require_own_files();
  make_folder(run);
  std::error_code ignored;
  fs::remove(folder_ / "repacked", ignored);
  repacked_.emplace(folder_ / "repacked", File::Mode::create_new);
  repacked_->copy_permissions(output_, fs::perms::owner_read | fs::perms::owner_write);
  return *repacked_;
}

const fs::path& Destination::use_folder(std::uint64_t run) {
  make_folder(run);
  if (std::error_code ignored; fs::is_directory(output_, ignored))
    File(folder_, File::Mode::read).copy_permissions(output_, fs::perms::owner_all);
  return folder_;
}

void Destination::remove_folder() const {
  if (folder_.empty()) return;
  std::error_code ignored;
  fs::remove_all(folder_, ignored);
  fs::remove(folder_.parent_path(), ignored);
}

void Destination::write(const std::function<void(const Append&)>& produce) {
  const File& file = create_partial();
  produce([&](std::string_view text) { file.write(file.size(), std::as_bytes(std::span(text))); });
  file.sync();
}

void Destination::commit_file(const File& file) {
  file.copy_permissions(output_);
  std::error_code error;
  fs::rename(file.path(), output_, error);
  if (error) {
    file.copy_permissions(output_, fs::perms::owner_read | fs::perms::owner_write);
    throw IoError(fmt::format("cannot give {} its name: {}", output_.string(), error.message()));
  }
}

/// A folder cannot be renamed over another. Where the two cannot swap either, the old one first steps aside.
void Destination::commit_folder() {
  // After the swap the old output lies where the unfinished one did, so no later run may resume.
  partial_->remove();
  std::error_code error;
  if (::renameat2(AT_FDCWD, folder_.c_str(), AT_FDCWD, output_.c_str(), RENAME_EXCHANGE) != 0) {
    const fs::path old = folder_.string() + ".old";
    std::error_code absent;
    fs::rename(output_, old, absent);
    fs::rename(folder_, output_, error);
    fs::rename(old, error ? output_ : folder_, absent);
  }
  if (error) throw IoError(fmt::format("cannot give {} its name: {}", output_.string(), error.message()));
  remove_folder();
}

void Destination::commit(const std::function<void()>& done) {
  if (!partial_) fail_as_lost();
  const File& file = repacked_ ? *repacked_ : *partial_;
  const bool is_folder = !folder_.empty() && !repacked_;
  file.sync();
  check_destination(output_, force_, {}, is_folder);
  require_own_files();
  is_folder ? commit_folder() : commit_file(file);
  if (repacked_) {
    partial_->remove();
    remove_folder();
  }
  done();
  checkpoint().remove();
  try {
    File(folder_of(output_), File::Mode::read).sync();
  } catch (const IoError&) {
    // The output is whole and in place, so the run has not failed; some file systems cannot sync a folder.
  }
}

}  // namespace bigfft::detail
