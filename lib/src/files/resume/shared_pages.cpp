#include "files/resume/shared_pages.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "stores/file_store.hpp"

namespace bigfft::detail {
namespace {

/// In a letter, this comes before each part of a page.
struct Fragment {
  Index file = 0;
  Index offset = 0;
  Index bytes = 0;
};

/// Takes the first or the last bytes off the pieces, to fill `to`.
void take_front(std::span<iovec>& pieces, std::span<std::byte> to) {
  while (!to.empty()) {
    iovec& piece = pieces.front();
    const std::size_t bytes = std::min(to.size(), piece.iov_len);
    std::memcpy(to.data(), piece.iov_base, bytes);
    to = to.subspan(bytes);
    piece = {static_cast<std::byte*>(piece.iov_base) + bytes, piece.iov_len - bytes};
    if (piece.iov_len == 0) pieces = pieces.subspan(1);
  }
}

void take_back(std::span<iovec>& pieces, std::span<std::byte> to) {
  while (!to.empty()) {
    iovec& piece = pieces.back();
    const std::size_t bytes = std::min(to.size(), piece.iov_len);
    piece.iov_len -= bytes;
    std::memcpy(to.last(bytes).data(), static_cast<std::byte*>(piece.iov_base) + piece.iov_len, bytes);
    to = to.first(to.size() - bytes);
    if (piece.iov_len == 0) pieces = pieces.first(pieces.size() - 1);
  }
}

}  // namespace

/// Writes one tile's runs, and collects their ends into letters of a bounded size.
class SharedPages::Writer {
 public:
  Writer(const SharedPages& pages, Index file) : pages_(pages), file_(file) {}

  void write(Index begin, std::span<iovec> pieces) {
    const Index page = pages_.page_bytes_;
    Index end = begin;
    for (const iovec& piece : pieces) end += static_cast<Index>(piece.iov_len);
    if (const Index head = std::min(end, round_up(begin, page)) - begin; head > 0 && !owns(begin)) {
      take_front(pieces, enclose(begin, head));
      begin += head;
    }
    if (const Index tail = std::max(begin, end - end % page); tail < end && !owns(tail))
      take_back(pieces, enclose(tail, end - tail));
    pages_.files_[file_].file->write_gathered(begin, pieces);
  }

  void send() {
    pages_.team_.deliver(letters_);
    letters_.clear();
    buffer_.clear();
  }

 private:
  int owner(Index offset) const { return static_cast<int>(offset / pages_.files_[file_].stretch); }
  bool owns(Index offset) const { return owner(offset) == pages_.team_.rank(); }

  /// Makes room for a fragment in the letter to its owner.
  std::span<std::byte> enclose(Index offset, Index bytes) {
    const Fragment fragment{file_, offset, bytes};
    const std::size_t size = sizeof fragment + bytes;
    buffer_.reserve(std::max(256 * KiB, 2 * pages_.page_bytes_));
    if (buffer_.size() + size > buffer_.capacity()) send();
    buffer_.resize(buffer_.size() + size);
    const std::span room = std::span(buffer_).last(size);
    std::memcpy(room.data(), &fragment, sizeof fragment);
    if (letters_.empty() || letters_.back().rank != owner(offset))
      letters_.push_back({owner(offset), room.first(0)});
    std::span<const std::byte>& letter = letters_.back().bytes;
    letter = {letter.data(), letter.size() + size};
    return room.last(bytes);
  }

  const SharedPages& pages_;
  Index file_;
  std::vector<std::byte> buffer_;
  std::vector<Letter> letters_;
};

class SharedPages::SharedStore : public FileStore {
 public:
  SharedStore(const SharedPages& pages, Index file, Index offset, const Shape& shape, const Shape& block,
              Index element)
      : FileStore(*pages.files_.at(file).file, offset, shape, block, element), pages_(pages), number_(file) {}

  void write(const Pieces& pieces) override {
    Writer writer(pages_, number_);
    write_runs(pieces, [&](Index offset, std::span<iovec> run) { writer.write(offset, run); });
    writer.send();
  }

 private:
  const SharedPages& pages_;
  Index number_;
};

SharedPages::SharedPages(Team& team) : team_(team), page_bytes_(-team.least(-::sysconf(_SC_PAGESIZE))) {
  team_.receive_with([this](std::span<const std::byte> letter) { write_for_other(letter); });
}

SharedPages::~SharedPages() { team_.receive_with({}); }

void SharedPages::add(const File& file, Index bytes) {
  files_.push_back({&file, round_up(ceil_div(bytes, team_.size()), page_bytes_)});
}

std::unique_ptr<Store> SharedPages::store(const File& file, Index offset, const Shape& shape,
                                          const Shape& block, Index element) {
  if (team_.size() == 1) return std::make_unique<FileStore>(file, offset, shape, block, element);
  const Index number = std::ranges::find(files_, &file, &Shared::file) - files_.begin();
  return std::make_unique<SharedStore>(*this, number, offset, shape, block, element);
}

void SharedPages::write_for_other(std::span<const std::byte> letter) try {
  while (!letter.empty()) {
    Fragment fragment;
    std::memcpy(&fragment, letter.data(), sizeof fragment);
    files_.at(fragment.file).file->write(fragment.offset, letter.subspan(sizeof fragment, fragment.bytes));
    letter = letter.subspan(sizeof fragment + fragment.bytes);
  }
} catch (...) {
  lost_a_write_ = true;
  throw;
}

}  // namespace bigfft::detail
