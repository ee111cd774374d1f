#include "formats/zarr/chunk_store.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include <bigfft/errors.hpp>

namespace bigfft::detail::formats::zarr {
namespace {

namespace fs = std::filesystem;

/// Near a cube in the last three axes: 1 MiB, but less in a small array and more in a huge one.
Shape chunk_for(const Shape& shape, Index size) {
  const Index total = product(shape) * size;
  const Index most = std::clamp(total / 256, 32 * KiB, std::clamp(total / 65536, MiB, 16 * MiB)) / size;
  const std::size_t rank = shape.size();
  Shape chunk(rank, 1);
  for (std::size_t span = 3; span < rank + 3; ++span) {
    for (bool grew = true; std::exchange(grew, false);) {
      for (std::size_t axis = rank; axis-- > rank - std::min(span, rank);) {
        const Index longer = std::min(shape[axis], 2 * chunk[axis]);
        if (longer == chunk[axis] || product(chunk) / chunk[axis] * longer > most) continue;
        chunk[axis] = longer;
        grew = true;
      }
    }
  }
  return chunk;
}

}  // namespace

ChunkedArray::ChunkedArray(OutputDescription output, Shape chunk)
    : OutputArray(std::move(output)),
      chunk_(chunk.empty() ? chunk_for(description().shape, description().number.size) : std::move(chunk)) {}

Index ChunkedArray::writer_bytes(Type /*type*/) const {
  const Index chunk_bytes = product(chunk_) * description().number.size;
  return 2 * packed_bound(chunk_bytes) + codec_bytes(Codec::blosc, chunk_bytes);
}

ChunkStore::ChunkStore(const OutputArray& array, const OutputSite& site, const fs::path& folder,
                       std::vector<int> order, std::unique_ptr<Store> blocks, int writers)
    : OutputStore(array, site, std::move(blocks), writers, std::move(order)),
      layout_{.folder = folder,
              .file_shape = array.grain(),
              .chunk = array.grain(),
              .order = std::vector<int>(description_.shape.size()),
              .codecs = {Codec::blosc},
              .fill = stored_bytes(number_of(Scalar::u8), 0),
              .separator = '/'},
      chunk_bytes_(product(layout_.chunk) * description_.number.size),
      folder_(site.folder, File::Mode::read) {
  std::iota(layout_.order.begin(), layout_.order.end(), 0);
  make_buffers();
}

void ChunkStore::write(const Pieces& pieces) {
  for (const View& given : pieces) {
    const View piece = in_stored_order(given);
    const Tiling chunks = cells_of(piece.box, layout_.chunk);
    threads_.for_each(chunks.count(), [&](Index i) {
      const Box chunk = intersect(box_at(chunks[i].begin, layout_.chunk), box_of(description_.shape));
      buffers_->with_one(
          [&](Buffers& buffers) { write_part(piece.part(intersect(chunk, piece.box)), chunk, buffers); });
    });
  }
}

/// One sync of the disk does the work, but before Linux 5.8 only a file's own sync reports its failure.
void ChunkStore::sync() {
  std::unique_lock lock(mutex_);
  const std::vector<Shape> chunks = std::exchange(unsynced_, {});
  lock.unlock();
  folder_.sync_file_system();
  threads_.for_each(std::ssize(chunks), [&](Index i) {
    File file(layout_.file_at(chunks[i]), File::Mode::update);
    file.sync();
    file.close();
  });
}

void ChunkStore::finish(int rank, int ranks, const std::function<void()>& tick) {
  const Tiling chunks(box_of(description_.shape), layout_.chunk);
  const Box share = slab_of(box_of({chunks.count()}), 0, rank, ranks);
  const Index batch = 16 * threads_.threads();
  for (Index first = share.begin[0]; first < share.end[0]; first += batch, tick())
    threads_.for_each(std::min(batch, share.end[0] - first),
                      [&](Index i) { finish_chunk(chunks[first + i]); });
  // A mark goes only when its chunk is safe.
  sync();
  bool removed = false;
  for (Index i = share.begin[0]; i < share.end[0]; ++i) removed |= fs::remove(mark_of(chunks[i]));
  if (removed) sync();
  make_buffers();
}

/// They take memory only when they are used, so new ones leave it to the readers.
void ChunkStore::make_buffers() {
  buffers_.emplace(threads_.threads(), [this] {
    return std::make_unique<Buffers>(
        Buffers{make_bytes(chunk_bytes_), make_bytes(packed_bound(chunk_bytes_))});
  });
}

/// A chunk at an edge is stored at its full size.
View ChunkStore::padded(const Box& chunk, const Buffers& buffers) const {
  if (chunk.shape() != layout_.chunk) std::fill_n(buffers.values.get(), chunk_bytes_, std::byte{0});
  return encoded_view(buffers.values.get(), box_at(chunk.begin, layout_.chunk)).part(chunk);
}

void ChunkStore::write_part(const View& part, const Box& chunk, const Buffers& buffers) {
  const View encoded =
      part.box == chunk ? padded(chunk, buffers) : encoded_view(buffers.values.get(), part.box);
  encode(part, encoded);
  if (part.box == chunk) return write_chunk(chunk, buffers);
  blocks_->write({encoded});
  if (part.box.begin == chunk.begin) create(mark_of(chunk)).close();
}

void ChunkStore::finish_chunk(const Box& chunk) {
  if (fs::exists(mark_of(chunk))) {
    buffers_->with_one([&](Buffers& buffers) {
      blocks_->read(padded(chunk, buffers));
      write_chunk(chunk, buffers);
    });
  } else if (const fs::path path = layout_.file_at(chunk.begin); !fs::exists(path)) {
    throw InvalidArgument(fmt::format("{} was deleted during the run; run again", path.string()));
  }
}

void ChunkStore::write_chunk(const Box& chunk, const Buffers& buffers) {
  const std::span packed(buffers.packed.get(), packed_bound(chunk_bytes_));
  const Index bytes = pack(std::span(buffers.values.get(), chunk_bytes_), description_.number.size, packed);
  File file = create(layout_.file_at(chunk.begin));
  file.write(0, packed.first(bytes));
  // An interrupted run may have left a longer one.
  if (file.size() > bytes) file.truncate(bytes);
  file.start_sync(0, bytes);
  file.close();
  const std::scoped_lock lock(mutex_);
  unsynced_.push_back(chunk.begin);
}

/// Never makes the array's own folder, which is gone if another run has taken over.
File ChunkStore::create(const fs::path& path) const {
  fs::path folder = layout_.folder;
  for (const fs::path& part : path.lexically_relative(layout_.folder).parent_path())
    make_folder(folder /= part);
  return {path, File::Mode::create};
}

}  // namespace bigfft::detail::formats::zarr
