#pragma once

#include <atomic>

#include "execution/team.hpp"
#include "stores/file.hpp"

namespace bigfft::detail {

/// Gives each page of the files that ranks write together one writer, whichever boxes they have. A network
/// file system writes whole pages back, so two nodes that wrote parts of one would undo each other's work.
///
/// A rank writes the pages that it fills with one run, as no other rank has a byte of them. It sends the ends
/// of its runs to the ranks that own those pages: each owns an equal stretch of a file.
class SharedPages {
 public:
  /// Collective.
  explicit SharedPages(Team& team);
  ~SharedPages();
  SharedPages(const SharedPages&) = delete;
  SharedPages& operator=(const SharedPages&) = delete;

  /// The largest of any rank's host.
  Index page_bytes() const { return page_bytes_; }
  /// All ranks add their files in the same order, before any writes.
  void add(const File& file, Index bytes);
  /// A FileStore in a file that was added. It is written while the team supervises a sweep, and a write
  /// returns when the owners have written their parts, but not synced them.
  std::unique_ptr<Store> store(const File& file, Index offset, const Shape& shape, const Shape& block,
                               Index element = 0);
  /// Whether a write for another rank has failed, so that its tile is not whole.
  bool lost_a_write() const { return lost_a_write_; }

 private:
  class Writer;
  class SharedStore;
  struct Shared {
    const File* file;
    Index stretch;  ///< The bytes that each rank owns.
  };

  void write_for_other(std::span<const std::byte> letter);

  Team& team_;
  Index page_bytes_;
  std::vector<Shared> files_;
  std::atomic<bool> lost_a_write_ = false;
};

}  // namespace bigfft::detail
