#include "files/destination.hpp"

#include <fmt/format.h>
#include <sys/resource.h>

#include <bigfft/errors.hpp>

#include "support/text.hpp"

namespace bigfft::detail {
namespace {

namespace fs = std::filesystem;

File lock_for(const fs::path& output) {
  File file(Destination::checkpoint_path(output), File::Mode::create);
  bool locked = false;
  try {
    locked = file.try_lock();
  } catch (const IoError&) {
    if (file.size() == 0) fs::remove(file.path());
    throw;
  }
  if (!locked) {
    throw InvalidArgument(
        fmt::format("another run is writing {}; wait for it, or choose another output", output.string()));
  }
  return file;
}

}  // namespace

fs::path folder_of(const fs::path& file) { return file.has_parent_path() ? file.parent_path() : "."; }

void check_destination(const fs::path& path, bool force, const std::vector<std::string>& inputs) {
  std::error_code ignored;
  if (!fs::is_directory(folder_of(path), ignored)) {
    throw InvalidArgument(
        fmt::format("cannot write {}: there is no folder {}", path.string(), folder_of(path).string()));
  }
  for (const fs::path& written :
       {path, Destination::partial_path(path), Destination::checkpoint_path(path)}) {
    for (const std::string& input : inputs) {
      if (!fs::equivalent(written, input, ignored)) continue;
      throw InvalidArgument(fmt::format(
          "{} is an input, and inputs are never written to; choose another name", written.string()));
    }
  }
  if (!path.has_filename() || (fs::exists(path, ignored) && !fs::is_regular_file(path, ignored))) {
    throw InvalidArgument(
        fmt::format("cannot write '{}': it is not the name of a regular file", path.string()));
  }
  if (!force && fs::exists(fs::symlink_status(path, ignored))) {
    throw InvalidArgument(
        fmt::format("{} exists; choose another name, or replace it with --force", path.string()));
  }
}

void check_room(const fs::path& folder, Index bytes, Index largest_file) {
  std::error_code unknown;
  const std::uintmax_t free = fs::space(folder, unknown).available;
  if (free < static_cast<std::uintmax_t>(bytes)) {
    throw IoError(fmt::format("the disk of {} has no room: {} bytes ({}) are needed and {} are free",
                              folder.string(), bytes, bytes_text(bytes),
                              bytes_text(static_cast<Index>(free))));
  }
  rlimit limit{};
  if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur < static_cast<rlim_t>(largest_file)) {
    throw IoError(
        fmt::format("a file of {} bytes is needed in {}, but the file size limit (ulimit -f) is {} bytes",
                    largest_file, folder.string(), limit.rlim_cur));
  }
}

Destination::Destination(const fs::path& output, bool force)
    : output_(output), partial_(partial_path(output)), force_(force), checkpoint_(lock_for(output)) {}

Destination::~Destination() {
  if (kept_ || committed_) return;
  std::error_code ignored;
  fs::remove(partial_, ignored);
  fs::remove(checkpoint_.path(), ignored);
}

fs::path Destination::partial_path(const fs::path& output) { return output.string() + ".bigfft-partial"; }

fs::path Destination::checkpoint_path(const fs::path& output) {
  return output.string() + ".bigfft-checkpoint";
}

void Destination::write(const std::function<void(const Append&)>& produce) const {
  std::error_code ignored;
  fs::remove(partial_, ignored);
  const File file(partial_, File::Mode::create);
  produce([&](std::string_view text) { file.write(file.size(), std::as_bytes(std::span(text))); });
  file.sync();
}

void Destination::commit(const std::function<void()>& done) {
  File(partial_, File::Mode::update).sync();
  check_destination(output_, force_, {});
  std::error_code error;
  fs::rename(partial_, output_, error);
  if (error) throw IoError(fmt::format("cannot give {} its name: {}", output_.string(), error.message()));
  committed_ = true;
  done();
  fs::remove(checkpoint_.path(), error);
  try {
    File(folder_of(output_), File::Mode::read).sync();
  } catch (const IoError&) {
    // The output is whole and in place, so the run has not failed; some file systems cannot sync a folder.
  }
}

}  // namespace bigfft::detail
