#pragma once

#include "formats/output_array.hpp"
#include "formats/zarr/layout.hpp"

namespace bigfft::detail::formats::zarr {

/// An array as the store holds it.
class ChunkedArray : public OutputArray {
 public:
  /// With no `chunk`, it chooses one.
  explicit ChunkedArray(OutputDescription output, Shape chunk = {});

  bool is_folder() const override { return true; }
  Shape grain() const override { return chunk_; }
  /// It is also enough to read the chunks back.
  Index writer_bytes(Type type) const override;
  Index create(const File& /*file*/, const std::filesystem::path& /*folder*/) const override { return 0; }

 private:
  Shape chunk_;
};

/// Writes each chunk of the array's grain as a file under `folder`. A chunk that one tile fills is packed at
/// once. The parts of any other wait in `blocks`, and an empty file beside the chunk's place says so. Then no
/// chunk has two writers, and one that was lost is noticed.
class ChunkStore : public OutputStore {
 public:
  /// Axis i of the array is axis `order[i]` of the tiles.
  ChunkStore(const OutputArray& array, const OutputSite& site, const std::filesystem::path& folder,
             std::vector<int> order, std::unique_ptr<Store> blocks, int writers);

  void write(const Pieces& pieces) override;
  void sync() override;
  void finish(int rank, int ranks, const std::function<void()>& tick) override;

 private:
  struct Buffers {
    Bytes values;
    Bytes packed;
  };

  void make_buffers();
  Access access(const StoredArray& array) const override { return chunk_access(array, layout_); }
  std::filesystem::path mark_of(const Box& chunk) const { return layout_.file_at(chunk.begin) += ".waiting"; }
  View padded(const Box& chunk, const Buffers& buffers) const;
  void write_part(const View& part, const Box& chunk, const Buffers& buffers);
  void finish_chunk(const Box& chunk);
  void write_chunk(const Box& chunk, const Buffers& buffers);
  File create(const std::filesystem::path& path) const;

  Layout layout_;
  Index chunk_bytes_;
  File folder_;
  std::optional<Pool<Buffers>> buffers_;
  std::mutex mutex_;
  std::vector<Shape> unsynced_;  ///< Where those chunks begin.
};

}  // namespace bigfft::detail::formats::zarr
