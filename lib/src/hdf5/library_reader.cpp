#include <algorithm>
#include <cstring>

#include "hdf5/reader.hpp"

namespace bigfft::detail::hdf5 {
namespace {

class LibraryReader : public Reader {
 public:
  LibraryReader(const Dataset& dataset, Index bytes) : dataset_(dataset), buffer_(make_buffer(bytes)) {}

  RawBox fetch(const Box& box, std::byte* landing) override {
    std::byte* to = landing != nullptr ? landing : buffer_.get();
    read_box(dataset_, box, to);
    return {to, dense_strides(box.shape(), dataset_.format->size)};
  }

 private:
  const Dataset& dataset_;
  Buffer buffer_;
};

/// A source's chunk as it lies in a virtual dataset, if sources are stacked along the leading axes.
Shape stacked_chunk(const Shape& chunk, const Shape& shape) {
  Shape stacked(shape.size(), 1);
  const auto common = static_cast<Index>(std::min(chunk.size(), shape.size()));
  std::copy(chunk.end() - common, chunk.end(), stacked.end() - common);
  for (std::size_t axis = 0; axis < shape.size(); ++axis)
    stacked[axis] = std::min(stacked[axis], shape[axis]);
  return stacked;
}

/// As many whole `unit`s as fit in `elements`, and at least one.
Shape multiple_of(const Shape& unit, const Shape& shape, Index elements) {
  Shape units(shape.size());
  std::ranges::transform(shape, unit, units.begin(), ceil_div);
  Shape cell = run_shape(units, elements / product(unit));
  std::ranges::transform(cell, unit, cell.begin(), std::multiplies());
  return cell;
}

}  // namespace

Index block_bytes(const Dataset& dataset) {
  return std::clamp(product(dataset.shape) * dataset.format->size / 4096, 64 * KiB, 256 * KiB);
}

void read_box(const Dataset& dataset, const Box& box, std::byte* to) {
  // HDF5 leaves the buffer as it is where nothing was written and there is no fill value.
  std::memset(to, 0, box.size() * dataset.format->size);
  const Lock lock;
  const Id space(must(H5Dget_space(*dataset.id)));
  const Id memory = simple_space(box.shape());
  must(H5Sselect_hyperslab(*space, H5S_SELECT_SET, sizes_of(box.begin).data(), nullptr,
                           sizes_of(box.shape()).data(), nullptr));
  if (H5Dread(*dataset.id, *dataset.format->memory_type, *memory, *space, H5P_DEFAULT, to) < 0) {
    dataset.refuse_as_damaged(last_error());
  }
}

Access library_access(const Dataset& dataset, const Storage& storage) {
  const Index size = dataset.format->size;
  Index bytes = block_bytes(dataset);
  // Each read of a virtual dataset goes through all of its mappings, so fewer reads pay.
  if (storage.is_virtual) bytes = std::clamp(product(dataset.shape) * size / 256, bytes, 4 * MiB);
  const Shape chunk = stacked_chunk(storage.largest_chunk, dataset.shape);
  // A run within one plain chunk is a single system call.
  const bool within_chunks = !storage.is_filtered && storage.largest_chunk_bytes >= block_bytes(dataset);
  const Shape cell =
      within_chunks ? run_shape(chunk, bytes / size) : multiple_of(chunk, dataset.shape, bytes / size);
  bytes = product(cell) * size;
  return {.cell = [cell](const Shape&) { return Shape(cell); },
          .grain = storage.is_filtered ? chunk : Shape(chunk.size(), 1),
          .reader_bytes = bytes + (storage.is_filtered ? 2 * storage.largest_chunk_bytes : 0),
          .make_reader = [&dataset, bytes] { return std::make_unique<LibraryReader>(dataset, bytes); }};
}

}  // namespace bigfft::detail::hdf5
