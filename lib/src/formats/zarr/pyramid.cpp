#include "formats/zarr/pyramid.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace bigfft::detail::formats::zarr {
namespace {

/// Reads a finished array as doubles.
class ChunkValues {
 public:
  ChunkValues(const OutputArray& array, const std::filesystem::path& folder)
      : store_(array, {.folder = folder}, folder, {}, nullptr, 1),
        chunk_(array.grain()),
        values_(product(chunk_)) {}

  /// The parts of `box` that each lie in one chunk.
  Index parts_of(const Box& box) const { return cells_of(box, chunk_).count(); }
  /// Calls body(first index, values) for each row of one of those parts.
  template <class Body>
  void for_each_row(const Box& box, Index number, const Body& body) {
    const Box part = intersect(box, cells_of(box, chunk_)[number]);
    store_.read(dense_view(reinterpret_cast<std::byte*>(values_.data()), Type::float64, part));
    const Shape row = run_shape(part.shape(), part.shape().back());
    const Tiling rows(part, row);
    for (Index i = 0; i < rows.count(); ++i)
      body(rows[i].begin, std::span(values_).subspan(i * row.back(), row.back()));
  }

 private:
  ChunkStore store_;
  Shape chunk_;
  std::vector<double> values_;
};

/// The mean of the finer cells in each cell of `box`. The last cell along an axis may have fewer.
void average(ChunkValues& finer, const Shape& finer_shape, const Shape& factors, const Box& box,
             std::vector<double>& means) {
  Box source = box;
  for (std::size_t axis = 0; axis < factors.size(); ++axis) {
    source.begin[axis] *= factors[axis];
    source.end[axis] = std::min(box.end[axis] * factors[axis], finer_shape[axis]);
  }
  const auto cells_in = [&](std::size_t axis, Index cell) {
    return static_cast<double>(std::min(factors[axis], finer_shape[axis] - cell * factors[axis]));
  };
  means.assign(box.size(), 0);
  const Shape strides = dense_strides(box.shape(), 1);
  const std::size_t last = factors.size() - 1;
  const auto add_row = [&](const Shape& first, std::span<const double> values) {
    Index row = -box.begin[last];
    double rows = 1;
    for (std::size_t axis = 0; axis < last; ++axis) {
      row += (first[axis] / factors[axis] - box.begin[axis]) * strides[axis];
      rows *= cells_in(axis, first[axis] / factors[axis]);
    }
    for (Index cell = first[last] / factors[last], at = 0; at < std::ssize(values); ++cell) {
      const Index end = std::min((cell + 1) * factors[last] - first[last], std::ssize(values));
      means[row + cell] +=
          std::accumulate(values.begin() + at, values.begin() + end, 0.0) / (rows * cells_in(last, cell));
      at = end;
    }
  };
  for (Index part = 0, parts = finer.parts_of(source); part < parts; ++part)
    finer.for_each_row(source, part, add_row);
}

}  // namespace

std::vector<Level> coarser_levels(const OutputDescription& image) {
  std::vector<Level> levels;
  OutputDescription level = image;
  const Shape chunk = ChunkedArray(image).grain();
  while (true) {
    Shape factors(level.shape.size(), 1);
    for (std::size_t i = 0; i < factors.size(); ++i) {
      Axis& axis = level.metadata.axes[i];
      Index& length = level.shape[i];
      if (levels.size() < axis.coarsening.size())
        factors[i] = std::min(axis.coarsening[levels.size()], length);
      if (factors[i] == 1) continue;
      length = image.metadata.appearance.levels_round_up ? ceil_div(length, factors[i]) : length / factors[i];
      axis.origin += static_cast<double>(factors[i] - 1) / 2 * axis.step.value_or(1);
      axis.step = axis.step.value_or(1) * static_cast<double>(factors[i]);
    }
    if (product(factors) == 1) return levels;
    levels.push_back({ChunkedArray(level, intersect(box_of(chunk), box_of(level.shape)).shape()), factors});
  }
}

Index coarsening_bytes(const OutputArray& finest) {
  return finest.writer_bytes(Type::float64) + 2 * product(finest.grain()) * Index{sizeof(double)};
}

std::pair<double, double> sampled_range(const OutputArray& array, const std::filesystem::path& folder,
                                        const Box& part) {
  constexpr Index most_chunks = 61;  // A prime, so that they do not all lie along one edge.
  ChunkValues chunks(array, folder);
  const Index all = chunks.parts_of(part);
  const Index taken = std::min(all, most_chunks);
  double low = HUGE_VAL;
  double high = -HUGE_VAL;
  for (Index i = 0; i < taken; ++i) {
    chunks.for_each_row(part, i * all / taken, [&](const Shape& /*first*/, std::span<const double> values) {
      for (const double value : values) {
        low = std::min(low, value);
        high = std::max(high, value);
      }
    });
  }
  if (low > high) return {0, 1};
  return {low, high > low ? high : low + 1};
}

void PyramidStore::make_level(int level, int rank, int ranks, const std::function<void()>& tick) {
  const OutputArray& array = levels_[level - 1].array;
  const Shape& factors = levels_[level - 1].factors;
  const OutputArray& finer_array = level == 1 ? array_ : levels_[level - 2].array;
  const std::filesystem::path folder = site_.folder / std::to_string(level);
  make_folder(folder);
  ChunkStore store(array, site_, folder, {}, nullptr, threads_.threads());
  const Tiling chunks(box_of(array.description().shape), array.grain());
  const Box share = slab_of(box_of({chunks.count()}), 0, rank, ranks);
  struct Worker {
    Worker(const OutputArray& from, const std::filesystem::path& place) : finer(from, place) {}
    ChunkValues finer;
    std::vector<double> means;
  };
  Pool<Worker> workers(threads_.threads(), [&] {
    return std::make_unique<Worker>(finer_array, site_.folder / std::to_string(level - 1));
  });
  const Index batch = 4 * threads_.threads();
  for (Index first = share.begin[0]; first < share.end[0]; first += batch, tick()) {
    threads_.for_each(std::min(batch, share.end[0] - first), [&](Index i) {
      workers.with_one([&](Worker& worker) {
        average(worker.finer, finer_array.description().shape, factors, chunks[first + i], worker.means);
        store.write({dense_view(reinterpret_cast<std::byte*>(worker.means.data()), Type::float64,
                                chunks[first + i])});
      });
    });
  }
  store.sync();
}

}  // namespace bigfft::detail::formats::zarr
