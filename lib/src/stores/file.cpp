#include "stores/file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <linux/limits.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <bigfft/errors.hpp>

namespace bigfft::detail {
namespace {

int open_flags(File::Mode mode) {
  if (mode == File::Mode::read) return O_RDONLY | O_CLOEXEC;
  // The files that we write have predictable names, often in shared folders, so links are not followed.
  const int flags = O_RDWR | O_CLOEXEC | O_NOFOLLOW;
  if (mode == File::Mode::update) return flags;
  return flags | O_CREAT | (mode == File::Mode::create_new ? O_EXCL : 0);
}

bool same_inode(const struct stat& status, int descriptor) {
  struct stat opened {};
  return ::fstat(descriptor, &opened) == 0 && opened.st_dev == status.st_dev &&
         opened.st_ino == status.st_ino;
}

/// What is left of the pieces when their first `done` bytes have been moved.
std::span<iovec> after(std::span<iovec> pieces, std::size_t done) {
  for (; !pieces.empty() && done >= pieces[0].iov_len; pieces = pieces.subspan(1)) done -= pieces[0].iov_len;
  if (!pieces.empty())
    pieces[0] = {static_cast<std::byte*>(pieces[0].iov_base) + done, pieces[0].iov_len - done};
  return pieces;
}

/// The system has one error for a disk without room and for one without inodes.
std::string reason_for(const std::filesystem::path& path, int code) {
  struct statvfs disk {};
  if (code == ENOSPC && ::statvfs((path.parent_path() / ".").c_str(), &disk) == 0 && disk.f_files > 0 &&
      disk.f_favail == 0)
    return "its disk has no inodes left; delete some files, or use another disk";
  return std::generic_category().message(code);
}

}  // namespace

File::File(std::filesystem::path path, Mode mode)
    : path_(std::move(path)), descriptor_(::open(path_.c_str(), open_flags(mode), 0666)) {
  if (descriptor_ < 0) fail(mode == Mode::read || mode == Mode::update ? "open" : "create", errno);
}

File::~File() {
  if (descriptor_ >= 0) ::close(descriptor_);
}

void File::fail(const char* action, int code) const {
  throw IoError(fmt::format("cannot {} {}: {}", action, path_.string(), reason_for(path_, code)));
}

Index File::size() const {
  struct stat status {};
  if (::fstat(descriptor_, &status) != 0) fail("inspect", errno);
  return status.st_size;
}

void File::read(Index offset, std::span<std::byte> bytes) const {
  iovec piece{bytes.data(), bytes.size()};
  read_scattered(offset, {&piece, bytes.empty() ? 0U : 1U});
}

void File::write(Index offset, std::span<const std::byte> bytes) const {
  iovec piece{const_cast<std::byte*>(bytes.data()), bytes.size()};
  write_gathered(offset, {&piece, bytes.empty() ? 0U : 1U});
}

void File::read_scattered(Index offset, std::span<iovec> pieces) const {
  while (!pieces.empty()) {
    const auto done = ::preadv(descriptor_, pieces.data(), static_cast<int>(pieces.size()), offset);
    if (done < 0 && errno == EINTR) continue;
    if (done < 0) fail("read", errno);
    if (done == 0) throw IoError(fmt::format("{} ends early, at byte {}", path_.string(), offset));
    pieces = after(pieces, done);
    offset += done;
  }
  if (guard_) guard_();
}

void File::write_gathered(Index offset, std::span<iovec> pieces) const {
  while (!pieces.empty()) {
    if (guard_) guard_();
    const auto done = ::pwritev(descriptor_, pieces.data(), static_cast<int>(pieces.size()), offset);
    if (done < 0 && errno == EINTR) continue;
    if (done <= 0) fail("write", done < 0 ? errno : ENOSPC);
    pieces = after(pieces, done);
    offset += done;
  }
}

void File::truncate(Index bytes) const {
  if (::ftruncate(descriptor_, bytes) != 0) fail("resize", errno);
}

void File::reserve(Index bytes) const {
  int code = EINTR;
  // Not posix_fallocate: where the file system cannot reserve, that writes to every block.
  while (code == EINTR) code = ::fallocate(descriptor_, 0, 0, bytes) == 0 ? 0 : errno;
  if (code != 0 && code != EOPNOTSUPP && code != ENOSYS)
    fail(fmt::format("reserve {} bytes for", bytes).c_str(), code);
  if (size() < bytes) truncate(bytes);
}

void File::start_read(Index offset, Index bytes) const {
  ::posix_fadvise(descriptor_, offset, bytes, POSIX_FADV_WILLNEED);
}

void File::start_sync(Index offset, Index bytes) const {
  // Only a hint: `sync` reports a write-back that failed.
  ::sync_file_range(descriptor_, offset, bytes, SYNC_FILE_RANGE_WRITE);
}

void File::sync() const {
  if (::fsync(descriptor_) != 0) fail("sync", errno);
}

void File::sync_file_system() const {
  if (::syncfs(descriptor_) != 0) fail("sync", errno);
}

void File::close() {
  if (::close(std::exchange(descriptor_, -1)) != 0) fail("finish writing", errno);
}

void File::touch() const { ::futimens(descriptor_, nullptr); }

File::Lock File::try_lock() const {
  if (::flock(descriptor_, LOCK_EX | LOCK_NB) == 0) return Lock::taken;
  return errno == EWOULDBLOCK || errno == EACCES ? Lock::busy : Lock::unsupported;
}

bool File::has_its_name() const {
  struct stat named {};
  return ::stat(path_.c_str(), &named) == 0 && same_inode(named, descriptor_);
}

void File::remove() const {
  if (has_its_name()) ::unlink(path_.c_str());
}

void File::reopen(Mode mode) {
  File again(path_, mode);
  struct stat status {};
  if (::fstat(again.descriptor_, &status) != 0 || !same_inode(status, descriptor_))
    throw IoError(fmt::format("{} was deleted while in use, and another file has its name", path_.string()));
  std::swap(descriptor_, again.descriptor_);
  again.close();
}

void File::copy_permissions(const std::filesystem::path& model, std::filesystem::perms added) const {
  struct stat status {};
  if (::stat(model.c_str(), &status) != 0) return;
  mode_t mode = (status.st_mode & ACCESSPERMS) | static_cast<mode_t>(added);
  // What one group was allowed must not pass to another.
  if (::fchown(descriptor_, status.st_uid, status.st_gid) != 0 &&
      ::fchown(descriptor_, static_cast<uid_t>(-1), status.st_gid) != 0) {
    mode &= ~S_IRWXG | (mode & S_IRWXO) << 3;
  }
  constexpr const char* access_list = "system.posix_acl_access";
  std::string list(XATTR_SIZE_MAX, '\0');
  if (const auto bytes = ::getxattr(model.c_str(), access_list, list.data(), list.size()); bytes > 0) {
    ::fsetxattr(descriptor_, access_list, list.data(), bytes, 0);
  } else {
    ::fremovexattr(descriptor_, access_list);
  }
  ::fchmod(descriptor_, mode);
}

void make_folder(const std::filesystem::path& folder) {
  if (::mkdir(folder.c_str(), ACCESSPERMS) == 0 || errno == EEXIST) return;
  throw IoError(fmt::format("cannot create {}: {}", folder.string(), reason_for(folder, errno)));
}

void write_whole_file(const std::filesystem::path& path, std::span<const std::byte> bytes) {
  File file(path, File::Mode::create);
  file.truncate(0);
  file.write(0, bytes);
  file.sync();
  file.close();
}

}  // namespace bigfft::detail
