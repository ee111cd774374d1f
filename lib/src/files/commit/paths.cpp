#include "files/commit/paths.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>

#include <algorithm>

#include <bigfft/errors.hpp>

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

fs::path resolved(const fs::path& path) {
  std::error_code error;
  const fs::path whole = fs::absolute(path, error);
  const fs::path followed = fs::weakly_canonical(whole, error);
  return error ? whole : followed;
}

bool lies_in(const fs::path& inner, const fs::path& outer) {
  return std::ranges::mismatch(inner, outer).in2 == outer.end();
}

bool is_taken(const fs::path& path) {
  std::error_code absent;
  return fs::exists(fs::symlink_status(path, absent));
}

std::string identity_of(const fs::path& path) {
  struct statx status {};
  if (::statx(AT_FDCWD, path.c_str(), AT_SYMLINK_NOFOLLOW | AT_STATX_FORCE_SYNC, STATX_INO | STATX_BTIME,
              &status) != 0)
    return "";
  // Inode numbers are used again.
  const statx_timestamp birth = (status.stx_mask & STATX_BTIME) != 0 ? status.stx_btime : statx_timestamp{};
  return fmt::format("{}-{}.{}", status.stx_ino, birth.tv_sec, birth.tv_nsec);
}

fs::path partial_path(const fs::path& output) { return output.string() + ".bigfft-partial"; }
fs::path checkpoint_path(const fs::path& output) { return output.string() + ".bigfft-checkpoint"; }
fs::path marker_path(const fs::path& output) { return output.string() + ".bigfft-lock"; }
fs::path journal_path(const fs::path& output) { return output.string() + ".bigfft-commit"; }
fs::path folders_path(const fs::path& output) { return output.string() + ".bigfft-folder"; }

fs::path folder_path(const fs::path& output, std::uint64_t run) {
  return folders_path(output) / fmt::format("{:x}", run);
}

}  // namespace bigfft::detail
