#include "stores/room.hpp"

#include <fmt/format.h>
#include <linux/magic.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/vfs.h>

#include <algorithm>

#include <bigfft/errors.hpp>

#include "support/machine.hpp"
#include "support/numbers.hpp"
#include "support/text.hpp"

namespace bigfft::detail {

namespace fs = std::filesystem;

bool is_in_memory(const fs::path& folder) {
  struct statfs disk {};
  return ::statfs(folder.c_str(), &disk) == 0 && (disk.f_type == TMPFS_MAGIC || disk.f_type == RAMFS_MAGIC);
}

bool on_one_disk(const fs::path& a, const fs::path& b) {
  struct stat first {};
  struct stat second {};
  return ::stat(a.c_str(), &first) == 0 && ::stat(b.c_str(), &second) == 0 && first.st_dev == second.st_dev;
}

void check_room(const fs::path& folder, Index bytes, Index largest_file) {
  std::error_code unknown;
  const fs::space_info space = fs::space(folder, unknown);
  // Some file systems, such as ramfs, have no size and report zeros.
  if (space.capacity > 0 && space.available < static_cast<std::uintmax_t>(bytes)) {
    throw IoError(fmt::format("the disk of {} has no room: {} bytes ({}) are needed and {} are free",
                              folder.string(), bytes, bytes_text(bytes),
                              bytes_text(static_cast<Index>(space.available))));
  }
  if (const Index memory = is_in_memory(folder) ? available_host_memory() : bytes; memory < bytes) {
    throw IoError(
        fmt::format("{} keeps its files in memory, which has no room: {} bytes ({}) are needed and {} are "
                    "free; use a folder on a disk",
                    folder.string(), bytes, bytes_text(bytes), bytes_text(memory)));
  }
  rlimit limit{};
  if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur < static_cast<rlim_t>(largest_file)) {
    throw IoError(
        fmt::format("a file of {} bytes is needed in {}, but the file size limit (ulimit -f) is {} bytes",
                    largest_file, folder.string(), limit.rlim_cur));
  }
}

void check_inodes(const fs::path& folder, Index files) {
  struct statvfs disk {};
  if (::statvfs(folder.c_str(), &disk) != 0 || disk.f_files == 0 ||
      disk.f_favail >= static_cast<fsfilcnt_t>(files))
    return;
  throw IoError(fmt::format(
      "the disk of {} has too few inodes: {} files are needed and {} are free; delete some files, "
      "or write a format that is one file, such as .h5",
      folder.string(), files, disk.f_favail));
}

Index budget_beside_files(Index budget, Index bytes, Index available) {
  if (bytes == 0 || bytes >= available) return budget;
  // In proportion, since the budget may be one rank's part of a node's.
  const double left = 1 - static_cast<double>(bytes) / static_cast<double>(available);
  return std::max(std::min(budget, 4 * MiB), static_cast<Index>(left * static_cast<double>(budget)));
}

}  // namespace bigfft::detail
