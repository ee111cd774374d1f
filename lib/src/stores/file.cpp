#include "stores/file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <bigfft/errors.hpp>

namespace bigfft::detail {
namespace {

int open_flags(File::Mode mode) {
  if (mode == File::Mode::read) return O_RDONLY | O_CLOEXEC;
  // The files that we write have predictable names, often in shared folders, so links are not followed.
  return O_RDWR | O_CLOEXEC | O_NOFOLLOW | (mode == File::Mode::create ? O_CREAT : 0);
}

/// What is left of the pieces when their first `done` bytes have been moved.
std::span<iovec> after(std::span<iovec> pieces, std::size_t done) {
  for (; !pieces.empty() && done >= pieces[0].iov_len; pieces = pieces.subspan(1)) done -= pieces[0].iov_len;
  if (!pieces.empty())
    pieces[0] = {static_cast<std::byte*>(pieces[0].iov_base) + done, pieces[0].iov_len - done};
  return pieces;
}

}  // namespace

File::File(std::filesystem::path path, Mode mode)
    : path_(std::move(path)), descriptor_(::open(path_.c_str(), open_flags(mode), 0666)) {
  if (descriptor_ < 0) fail(mode == Mode::create ? "create" : "open", errno);
}

File::~File() {
  if (descriptor_ >= 0) ::close(descriptor_);
}

void File::fail(const char* action, int code) const {
  throw IoError(
      fmt::format("cannot {} {}: {}", action, path_.string(), std::generic_category().message(code)));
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
}

void File::write_gathered(Index offset, std::span<iovec> pieces) const {
  while (!pieces.empty()) {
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
  while (code == EINTR) code = ::posix_fallocate(descriptor_, 0, bytes);
  if (code != 0) fail(fmt::format("reserve {} bytes for", bytes).c_str(), code);
}

void File::start_sync(Index offset, Index bytes) const {
  // Only a hint: `sync` reports a write-back that failed.
  ::sync_file_range(descriptor_, offset, bytes, SYNC_FILE_RANGE_WRITE);
}

void File::sync() const {
  if (::fsync(descriptor_) != 0) fail("sync", errno);
}

bool File::try_lock() const {
  if (::flock(descriptor_, LOCK_EX | LOCK_NB) != 0) {
    if (errno == EWOULDBLOCK) return false;
    throw IoError(fmt::format("cannot lock {}: {}; write to a file system that supports flock",
                              path_.string(), std::generic_category().message(errno)));
  }
  struct stat opened {};
  struct stat named {};
  return ::fstat(descriptor_, &opened) == 0 && ::stat(path_.c_str(), &named) == 0 &&
         opened.st_ino == named.st_ino;
}

}  // namespace bigfft::detail
