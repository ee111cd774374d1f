#include "files/destination.hpp"

#include <fmt/format.h>

#include <bigfft/errors.hpp>

#include "support/text.hpp"

namespace bigfft::detail {

namespace fs = std::filesystem;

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

void check_destination(const fs::path& path, bool force, const std::vector<std::string>& inputs) {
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
  if (lower_case(target.extension().string()).starts_with(".bigfft-")) {
    throw InvalidArgument(fmt::format(
        "cannot write {}: names that end in .bigfft-* are for a run's own files; choose another name",
        target.string()));
  }
  if (!target.has_filename() || (fs::exists(path, ignored) && !fs::is_regular_file(path, ignored))) {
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
  if (partial_) partial_->remove();
  checkpoint().remove();
}

fs::path Destination::partial_path(const fs::path& output) { return output.string() + ".bigfft-partial"; }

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
}

const File& Destination::create_partial() {
  if (!lock_.is_held() || !checkpoint().has_its_name()) fail_as_lost();
  std::error_code ignored;
  fs::remove(partial_path(output_), ignored);
  partial_.emplace(partial_path(output_), File::Mode::create_new);
  partial_->copy_permissions(output_, fs::perms::owner_read | fs::perms::owner_write);
  return *partial_;
}

void Destination::write(const std::function<void(const Append&)>& produce) {
  const File& file = create_partial();
  produce([&](std::string_view text) { file.write(file.size(), std::as_bytes(std::span(text))); });
  file.sync();
}

void Destination::commit(const std::function<void()>& done) {
  if (!partial_) fail_as_lost();
  partial_->sync();
  check_destination(output_, force_, {});
  require_own_files();
  partial_->copy_permissions(output_);
  std::error_code error;
  fs::rename(partial_->path(), output_, error);
  if (error) {
    partial_->copy_permissions(output_, fs::perms::owner_read | fs::perms::owner_write);
    throw IoError(fmt::format("cannot give {} its name: {}", output_.string(), error.message()));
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
