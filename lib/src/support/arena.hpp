#pragma once

#include <memory>
#include <vector>

#include "support/thread_pool.hpp"

namespace bigfft::detail {

using Buffer = std::shared_ptr<std::byte>;

/// Zeroed, page-aligned memory in huge pages, each taken when it is first touched. Throws OutOfMemory.
Buffer map_host(Index bytes);
/// The same with every page touched, so that using it later neither faults nor fails.
Buffer allocate_host(Index bytes, ThreadPool& pool);

/// One allocation that only grows, for plans that hold offsets into it.
class Arena {
 public:
  explicit Arena(std::function<Buffer(Index)> allocate) : allocate_(std::move(allocate)) {}

  /// Frees first, so that old and new need not fit together. On failure the old size is restored.
  void reserve(Index bytes);
  /// Frees it if it has more than `bytes`.
  void limit(Index bytes) {
    if (size_ <= bytes) return;
    buffer_.reset();
    size_ = 0;
  }
  std::byte* data() const { return buffer_.get(); }
  Index size() const { return size_; }
  /// The memory stays while the result lives. If the arena grows meanwhile, it allocates beside it.
  const Buffer& hold() const { return buffer_; }
  /// What such holders would keep besides the arena, once it has `bytes`.
  Index outgrown_bytes(Index bytes = 0) const;

 private:
  std::function<Buffer(Index)> allocate_;
  Buffer buffer_;
  Index size_ = 0;
  std::vector<std::pair<std::weak_ptr<std::byte>, Index>> outgrown_;
};

}  // namespace bigfft::detail
