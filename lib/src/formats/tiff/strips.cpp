#include "formats/tiff/strips.hpp"

#include <libdeflate.h>

#include <algorithm>
#include <future>

#include "formats/tiff/literal_block.hpp"

namespace bigfft::detail::formats::tiff {
namespace {

constexpr int fastest_level = 1;
constexpr Index compressor_bytes = 208 * KiB;  ///< libdeflate's tables at that level.

Index deflated_bound(Index bytes) {
  return static_cast<Index>(libdeflate_zlib_compress_bound(nullptr, bytes));
}

class StripPacker {
 public:
  StripPacker(Index row_bytes, Index bytes)
      : row_bytes_(row_bytes),
        capacity_(deflated_bound(bytes)),
        values_(make_bytes(bytes)),
        packed_(make_bytes(capacity_)) {
    if (!compressor_) throw std::bad_alloc();
  }

  /// The result is valid until the next call.
  std::span<const std::byte> pack(const File& file, Place place) {
    const std::span values(values_.get(), place.bytes);
    file.read(place.offset, values);
    if (place.bytes < 32 * KiB) return deflate(values);
    const LiteralBlock literals(values);
    if (!suffices(literals, values)) return deflate(values);
    literals.write(packed_.get());
    return std::span(packed_.get(), literals.bytes());
  }

 private:
  /// Whether a sample from the middle is like the whole strip, and gains next to nothing from matches.
  bool suffices(const LiteralBlock& literals, std::span<const std::byte> values) {
    // The exponents of floats are up to a quarter. More suggests a flat part.
    if (literals.commonest() > std::ssize(values) / 3) return false;
    constexpr Index parts = 16;
    const Index middle = std::ssize(values) / 2;
    const auto sample = values.subspan(middle, values.size() / parts);
    // The sample may be shorter than a row, and so miss that rows repeat.
    for (const Index at : {middle, middle + row_bytes_}) {
      if (at >= row_bytes_ && at + 64 <= std::ssize(values) &&
          std::ranges::equal(values.subspan(at, 64), values.subspan(at - row_bytes_, 64)))
        return false;
    }
    const double ratio =
        static_cast<double>(literals.bytes()) / static_cast<double>(parts * deflate(sample).size());
    return 0.9 < ratio && ratio < 1.02 && literals.bytes() + 8 <= std::ssize(values);
  }

  std::span<const std::byte> deflate(std::span<const std::byte> values) {
    return {packed_.get(), libdeflate_zlib_compress(compressor_.get(), values.data(), values.size(),
                                                    packed_.get(), capacity_)};
  }

  Index row_bytes_;
  Index capacity_;
  Bytes values_;
  Bytes packed_;
  std::unique_ptr<libdeflate_compressor, void (*)(libdeflate_compressor*)> compressor_{
      libdeflate_alloc_compressor(fastest_level), libdeflate_free_compressor};
};

}  // namespace

Index Strips::in_plane() const { return ceil_div(height, rows); }

Place Strips::plain(Index strip, Index values) const {
  const Index row = strip % in_plane() * rows;
  return {values + (strip / in_plane() * height + row) * row_bytes, std::min(rows, height - row) * row_bytes};
}

Index Strips::most_packed_plane() const {
  return (in_plane() - 1) * deflated_bound(rows * row_bytes) + deflated_bound(plain(in_plane() - 1, 0).bytes);
}

Index Strips::packer_bytes() const {
  return rows * row_bytes + deflated_bound(rows * row_bytes) + compressor_bytes;
}

void deflate_strips(const Strips& strips, Index count, const OutputSite& site, Index start,
                    ThreadPool& threads, const std::function<void(Place)>& packed,
                    const std::function<void()>& tick) {
  const File plain(site.file, File::Mode::read);
  Pool<StripPacker> packers(threads.threads(), [&] {
    return std::make_unique<StripPacker>(strips.row_bytes, strips.rows * strips.row_bytes);
  });
  const Index batch = Index{32} * threads.threads();
  for (Index first = 0; first < count; first += batch, tick()) {
    std::vector<Place> places(std::min(batch, count - first));
    // Each strip waits to hear where the one before it ends, so the file does not depend on the threads.
    std::vector<std::promise<Index>> ends(places.size());
    std::vector<std::future<Index>> heard(places.size());
    std::ranges::transform(ends, heard.begin(), [](auto& end) { return end.get_future(); });
    threads.for_each(std::ssize(places), [&](Index i) {
      bool told = false;
      try {
        packers.with_one([&](StripPacker& packer) {
          const auto bytes = packer.pack(plain, strips.plain(first + i, site.offset));
          places[i] = {i == 0 ? start : heard[i - 1].get(), std::ssize(bytes)};
          ends[i].set_value(places[i].offset + places[i].bytes);
          told = true;
          site.repacked->write(places[i].offset, bytes);
        });
      } catch (...) {
        if (!told) ends[i].set_exception(std::current_exception());
        throw;
      }
    });
    const Index end = heard.back().get();
    site.repacked->start_sync(start, end - start);
    start = end;
    for (const Place& place : places) packed(place);
  }
}

}  // namespace bigfft::detail::formats::tiff
