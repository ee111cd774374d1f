#pragma once

#include "formats/zarr/chunk_store.hpp"

// The coarser levels of an OME image. Level i is the array named i, and holds means of cells of level i - 1.
namespace bigfft::detail::formats::zarr {

struct Level {
  ChunkedArray array;
  Shape factors;  ///< The cells of the level before that make one of its own.
};

/// Those that the image's axes ask for, for as long as they shrink it.
std::vector<Level> coarser_levels(const OutputDescription& image);

/// The memory in which one thread makes any level of `finest`.
Index coarsening_bytes(const OutputArray& finest);

/// The least and the highest value in some chunks, spread over a part of an array that lies in `folder`.
std::pair<double, double> sampled_range(const OutputArray& array, const std::filesystem::path& folder,
                                        const Box& part);

class PyramidStore : public ChunkStore {
 public:
  PyramidStore(const OutputArray& finest, const std::vector<Level>& levels, const OutputSite& site,
               std::vector<int> order, std::unique_ptr<Store> blocks, int writers)
      : ChunkStore(finest, site, site.folder / "0", std::move(order), std::move(blocks), writers),
        levels_(levels) {}

  int coarser_levels() const override { return static_cast<int>(levels_.size()); }
  void make_level(int level, int rank, int ranks, const std::function<void()>& tick) override;

 private:
  const std::vector<Level>& levels_;
};

}  // namespace bigfft::detail::formats::zarr
