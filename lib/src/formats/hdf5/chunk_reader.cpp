#include <fmt/format.h>
#include <fmt/ranges.h>
#include <libdeflate.h>

#include <algorithm>
#include <cstring>

#include "formats/hdf5/array.hpp"

namespace bigfft::detail::formats::hdf5 {
namespace {

constexpr Index decompressor_bytes = 16 * KiB;
constexpr Index checksum_bytes = 4;

/// Undoes HDF5's shuffle, which stores the first byte of every value, then the second, and so on.
template <Index Size>
void interleave(const std::byte* __restrict from, Index count, std::byte* __restrict to) {
  for (Index i = 0; i < count; ++i) {
    for (Index plane = 0; plane < Size; ++plane) to[i * Size + plane] = from[plane * count + i];
  }
}

void unshuffle(const std::byte* from, Index bytes, Index size, std::byte* to) {
  const Index count = bytes / size;
  if (size == 2) interleave<2>(from, count, to);
  if (size == 4) interleave<4>(from, count, to);
  if (size == 8) interleave<8>(from, count, to);
  if (size == 16) interleave<16>(from, count, to);
  const Index done = size == 1 ? 0 : count * size;
  std::memcpy(to + done, from + done, bytes - done);
}

/// Whether the data ends with its Fletcher checksum over big-endian 16-bit words.
bool checksum_holds(const std::byte* data, Index bytes) {
  constexpr std::uint64_t modulus = 65535;
  const auto at = [data](Index i) { return std::to_integer<std::uint64_t>(data[i]); };
  const Index payload = bytes - checksum_bytes;
  std::uint64_t sum = 0;
  std::uint64_t sum_of_sums = 0;
  for (Index begin = 0; begin < payload; begin += MiB) {
    for (Index i = begin; i < std::min(payload, begin + MiB); i += 2) {
      sum += at(i) << 8 | (i + 1 < payload ? at(i + 1) : 0);
      sum_of_sums += sum;
    }
    sum %= modulus;
    sum_of_sums %= modulus;
  }
  const auto recorded = [&](Index i) { return (at(i) | at(i + 1) << 8) % modulus; };
  return payload >= 0 && sum == recorded(payload) && sum_of_sums == recorded(payload + 2);
}

bool can_undo(const FilterStage& filter) {
  if (filter.id == H5Z_FILTER_SHUFFLE)
    return std::has_single_bit(filter.first_parameter) && filter.first_parameter <= 16;
  return filter.id == H5Z_FILTER_DEFLATE || filter.id == H5Z_FILTER_FLETCHER32;
}

bool unpacks_itself(const Dataset& dataset, const Storage& storage) {
  return !dataset.format->converted && storage.edge_chunks_are_filtered &&
         std::ranges::all_of(storage.filters, can_undo);
}

/// Room for a chunk at any stage of its filters: data that does not compress grows a little.
Index buffer_bytes(const Dataset& dataset, const Storage& storage) {
  const Index bytes = product(storage.chunk) * dataset.format->size;
  return bytes + bytes / 512 + 64;
}

/// Keeps the last chunk, for a box that needs it again.
class ChunkReader : public Reader {
 public:
  ChunkReader(const Dataset& dataset, const Storage& storage)
      : dataset_(dataset),
        storage_(storage),
        unpacks_(unpacks_itself(dataset, storage)),
        capacity_(buffer_bytes(dataset, storage)),
        values_(make_bytes(capacity_)),
        spare_(make_bytes(unpacks_ && !storage.filters.empty() ? capacity_ : 0)) {
    if (!decompressor_) throw std::bad_alloc();
  }

  RawBox fetch(const Box& box, std::byte*) override {
    Shape origin = box.begin;
    for (std::size_t axis = 0; axis < origin.size(); ++axis)
      origin[axis] -= origin[axis] % storage_.chunk[axis];
    if (origin != held_) load(origin);
    Index offset = 0;
    for (std::size_t axis = 0; axis < origin.size(); ++axis)
      offset += (box.begin[axis] - origin[axis]) * strides_[axis];
    return {values_.get() + offset, strides_};
  }

 private:
  void load(const Shape& origin) {
    held_.clear();
    if (unpacks_ && read_packed(origin) && undo_filters(origin)) {
      strides_ = dense_strides(storage_.chunk, dataset_.format->size);
    } else {
      Box chunk{origin, origin};
      for (std::size_t axis = 0; axis < origin.size(); ++axis) {
        chunk.end[axis] = std::min(dataset_.shape[axis], origin[axis] + storage_.chunk[axis]);
      }
      read_box(dataset_, chunk, values_.get());
      strides_ = dense_strides(chunk.shape(), dataset_.format->size);
    }
    held_ = origin;
  }

  /// False for a chunk that was never written or is oddly large.
  bool read_packed(const Shape& origin) {
    const auto offset = sizes_of(origin);
    const Lock lock;
    hsize_t bytes = 0;
    if (H5Dget_chunk_storage_size(*dataset_.id, offset.data(), &bytes) < 0) return false;
    if (bytes == 0 || bytes > static_cast<hsize_t>(capacity_)) return false;
    bytes_ = static_cast<Index>(bytes);
#if H5_VERSION_GE(2, 0, 0)
    std::size_t room = capacity_;
    return H5Dread_chunk2(*dataset_.id, H5P_DEFAULT, offset.data(), &skipped_filters_, values_.get(),
                          &room) >= 0;
#else
    return H5Dread_chunk(*dataset_.id, H5P_DEFAULT, offset.data(), &skipped_filters_, values_.get()) >= 0;
#endif
  }

  /// False for a checksum that differs: HDF5 also knows an older kind, so it has the last word.
  bool undo_filters(const Shape& origin) {
    for (auto stage = storage_.filters.size(); stage-- > 0;) {
      const FilterStage& filter = storage_.filters[stage];
      if ((skipped_filters_ >> stage & 1) != 0) continue;
      if (filter.id == H5Z_FILTER_FLETCHER32) {
        if (!checksum_holds(values_.get(), bytes_)) return false;
        bytes_ -= checksum_bytes;
        continue;
      }
      if (filter.id == H5Z_FILTER_DEFLATE) inflate(origin);
      if (filter.id == H5Z_FILTER_SHUFFLE)
        unshuffle(values_.get(), bytes_, filter.first_parameter, spare_.get());
      std::swap(values_, spare_);
    }
    if (bytes_ != product(storage_.chunk) * dataset_.format->size) refuse(origin, "has the wrong size");
    return true;
  }

  void inflate(const Shape& origin) {
    std::size_t inflated = 0;
    if (libdeflate_zlib_decompress(decompressor_.get(), values_.get(), bytes_, spare_.get(), capacity_,
                                   &inflated) != LIBDEFLATE_SUCCESS) {
      refuse(origin, "does not decompress");
    }
    bytes_ = static_cast<Index>(inflated);
  }

  [[noreturn]] void refuse(const Shape& origin, const char* fault) const {
    dataset_.refuse_as_damaged(fmt::format("the chunk at [{}] {}", fmt::join(origin, ", "), fault));
  }

  const Dataset& dataset_;
  const Storage& storage_;
  bool unpacks_;
  Index capacity_;
  Bytes values_;
  Bytes spare_;
  std::unique_ptr<libdeflate_decompressor, void (*)(libdeflate_decompressor*)> decompressor_{
      libdeflate_alloc_decompressor(), libdeflate_free_decompressor};

  Index bytes_ = 0;  ///< In `values_`, while the filters are undone.
  std::uint32_t skipped_filters_ = 0;
  Shape held_;  ///< The origin of the chunk in `values_`.
  Shape strides_;
};

}  // namespace

Access chunk_access(const Dataset& dataset, const Storage& storage) {
  Shape grain = storage.chunk;
  for (std::size_t axis = 0; axis < grain.size(); ++axis)
    grain[axis] = std::min(grain[axis], dataset.shape[axis]);
  // HDF5 too holds a chunk both before and after a filter.
  const Index copies = storage.filters.empty() ? 1 : unpacks_itself(dataset, storage) ? 2 : 3;
  return {.cell = [&storage](const Shape&) { return storage.chunk; },
          .grain = grain,
          .reader_bytes = copies * buffer_bytes(dataset, storage) + decompressor_bytes,
          .make_reader = [&dataset, &storage] { return std::make_unique<ChunkReader>(dataset, storage); }};
}

}  // namespace bigfft::detail::formats::hdf5
