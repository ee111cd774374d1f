#pragma once

#include <sys/uio.h>

#include <filesystem>
#include <functional>
#include <span>
#include <utility>

#include <bigfft/types.hpp>

namespace bigfft::detail {

/// An open file, for any number of threads. Every failure is an IoError that names it.
class File {
 public:
  enum class Mode { read, update, create, create_new };  ///< `create` keeps what a file holds.
  enum class Lock { taken, busy, unsupported };

  File(std::filesystem::path path, Mode mode);
  File(File&& other) noexcept
      : path_(std::move(other.path_)),
        descriptor_(std::exchange(other.descriptor_, -1)),
        guard_(std::move(other.guard_)) {}
  File& operator=(File&&) = delete;
  ~File();

  const std::filesystem::path& path() const { return path_; }
  Index size() const;
  void read(Index offset, std::span<std::byte> bytes) const;
  void write(Index offset, std::span<const std::byte> bytes) const;
  /// One range of the file, to or from at most IOV_MAX pieces of memory, whose list is used up.
  void read_scattered(Index offset, std::span<iovec> pieces) const;
  void write_gathered(Index offset, std::span<iovec> pieces) const;
  void truncate(Index bytes) const;
  /// Takes the disk space for the first `bytes` now, if the file system can, and makes it that long.
  void reserve(Index bytes) const;
  /// Starts to bring a range into the page cache, without waiting.
  void start_read(Index offset, Index bytes) const;
  /// Starts to write a range back, without waiting.
  void start_sync(Index offset, Index bytes) const;
  void sync() const;
  /// Syncs every file on its disk, which is quicker than syncing many small ones.
  void sync_file_system() const;
  /// A network file system may report a failed write only here, and the destructor reports nothing.
  void close();
  Lock try_lock() const;
  /// Sets the modification time to the present, if it can.
  void touch() const;
  /// `guard` runs before each write and after each read, and may throw.
  void guard_with(std::function<void()> guard) { guard_ = std::move(guard); }

  /// Whether the path still leads to this file.
  bool has_its_name() const;
  /// Does nothing unless it has its name.
  void remove() const;
  /// Closes it too. A network file system shows what other nodes wrote only to those who open it afterwards.
  void reopen(Mode mode = Mode::update);
  /// Takes the owner, group and permissions of `model`, if that exists, as far as the system allows.
  void copy_permissions(const std::filesystem::path& model, std::filesystem::perms added = {}) const;

 private:
  [[noreturn]] void fail(const char* action, int code) const;

  std::filesystem::path path_;
  int descriptor_;
  std::function<void()> guard_;
};

/// Does nothing if it is there already. Its parent must exist.
void make_folder(const std::filesystem::path& folder);
/// Makes a small file, or replaces its contents, and syncs it.
void write_whole_file(const std::filesystem::path& path, std::span<const std::byte> bytes);

}  // namespace bigfft::detail
