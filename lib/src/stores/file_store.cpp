#include "stores/file_store.hpp"

#include <climits>

namespace bigfft::detail {

FileStore::FileStore(const File& file, Index offset, Shape shape, Shape block, Index element)
    : file_(file), offset_(offset), shape_(std::move(shape)), block_(std::move(block)), element_(element) {}

/// Calls body(offset, pieces) for each range of the file that holds part of the view, in the file's order.
template <class Body>
void FileStore::for_each_run(const View& view, const Body& body) const {
  const Index element = element_of(view);
  const Shape array_strides = dense_strides(shape_, element);
  Box covering = view.box;
  for (std::size_t axis = 0; axis < shape_.size(); ++axis) {
    covering.begin[axis] -= covering.begin[axis] % block_[axis];
    covering.end[axis] = std::min(shape_[axis], round_up(covering.end[axis], block_[axis]));
  }
  std::vector<iovec> pieces;
  Index start = 0;
  Index end = -1;
  const auto flush = [&] {
    body(start, std::span(pieces));
    pieces.clear();
  };
  const Tiling blocks(covering, block_);
  for (Index index = 0; index < blocks.count(); ++index) {
    const Box block = blocks[index];
    const View part = view.part(intersect(block, view.box));
    const View in_file{nullptr, view.type, part.box, dense_strides(block.shape(), element)};
    Index first = offset_;
    Index outer_extents = 1;
    for (std::size_t axis = 0; axis < shape_.size(); ++axis) {
      first += outer_extents * block.begin[axis] * array_strides[axis];
      first += (part.box.begin[axis] - block.begin[axis]) * in_file.strides[axis];
      outer_extents *= block.extent(axis);
    }
    const LoopNest nest(part.box.shape(), part.strides, in_file.strides);
    const bool has_runs = nest.loops[0].from_stride == element && nest.loops[0].to_stride == element;
    const Index run = (has_runs ? nest.loops[0].count : 1) * element;
    nest.for_each_outside(has_runs ? 1 : 0, [&](Index memory_offset, Index file_offset) {
      if (first + file_offset != end || pieces.size() == IOV_MAX) {
        flush();
        start = first + file_offset;
      }
      pieces.push_back({part.data + memory_offset, static_cast<std::size_t>(run)});
      end = first + file_offset + run;
    });
  }
  flush();
}

Pieces FileStore::read(const View& buffer) {
  for_each_run(buffer, [&](Index offset, std::span<iovec> pieces) { file_.read_scattered(offset, pieces); });
  return {buffer};
}

void FileStore::write(const Pieces& pieces) {
  write_runs(pieces, [&](Index offset, std::span<iovec> run) { file_.write_gathered(offset, run); });
}

void FileStore::write_runs(const Pieces& pieces,
                           const std::function<void(Index, std::span<iovec>)>& write_run) {
  for (const View& piece : pieces) {
    Index runs = 0;
    for_each_run(piece, [&](Index offset, std::span<iovec> parts) {
      write_run(offset, parts);
      runs += parts.empty() ? 0 : 1;
    });
    // The disk should work while the next tile is computed. But each tile continues the runs of the last, so
    // short ones wait in the page cache until they have grown long.
    constexpr Index long_run = 256 * KiB;
    const Index bytes = piece.box.size() * element_of(piece);
    if ((unsynced_run_ += bytes / runs) < long_run || bytes < 4 * MiB) continue;
    unsynced_run_ = 0;
    file_.start_sync(offset_, product(shape_) * element_of(piece));
  }
}

}  // namespace bigfft::detail
