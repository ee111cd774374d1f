#include <algorithm>
#include <cstring>

#include "formats/hdf5/array.hpp"
#include "formats/unit_axes.hpp"

namespace bigfft::detail::formats::hdf5 {
namespace {

Id selection(Id space, const Box& box) {
  must(H5Sselect_hyperslab(*space, H5S_SELECT_SET, sizes_of(box.begin).data(), nullptr,
                           sizes_of(box.shape()).data(), nullptr));
  return space;
}

void read_selection(const Dataset& dataset, const Box& box, const Id& type, const Id& memory, std::byte* to) {
  const Id space = selection(Id(must(H5Dget_space(*dataset.id))), box);
  if (H5Dread(*dataset.id, *type, *memory, *space, H5P_DEFAULT, to) < 0)
    dataset.refuse_as_damaged(last_error());
}

Box moved(Box box, const Shape& old_origin, const Shape& new_origin) {
  for (std::size_t axis = 0; axis < box.begin.size(); ++axis) {
    box.begin[axis] += new_origin[axis] - old_origin[axis];
    box.end[axis] += new_origin[axis] - old_origin[axis];
  }
  return box;
}

class LibraryReader : public Reader {
 public:
  LibraryReader(const Dataset& dataset, const Storage& storage, Index bytes)
      : dataset_(dataset), storage_(storage), buffer_(make_bytes(bytes)) {}

  RawBox fetch(const Box& box, std::byte* landing) override {
    std::byte* to = landing != nullptr ? landing : buffer_.get();
    storage_.mappings.empty() ? read_box(dataset_, box, to) : read_sources(box, to);
    return {to, dense_strides(box.shape(), dataset_.format->size)};
  }

 private:
  /// One source at a time: HDF5 would keep them all open, with a descriptor and half a megabyte each.
  void read_sources(const Box& box, std::byte* to) const {
    repeat(storage_.virtual_fill, to, box.size() * dataset_.format->size);
    const Shape origin(box.begin.size(), 0);
    for (const Mapping& mapping : storage_.mappings) {
      const Box common = intersect(mapping.target, box);
      if (common.size() == 0) continue;
      const Box taken = carry_over(moved(common, mapping.target.begin, origin), mapping.target.shape(),
                                   mapping.source.shape());
      const Lock lock;
      read_selection(open_dataset(open_file(mapping.file), mapping.file, mapping.name),
                     moved(taken, Shape(taken.begin.size(), 0), mapping.source.begin),
                     dataset_.format->memory_type,
                     selection(simple_space(box.shape()), moved(common, box.begin, origin)), to);
    }
  }

  const Dataset& dataset_;
  const Storage& storage_;
  Bytes buffer_;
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

void read_box(const Dataset& dataset, const Box& box, std::byte* to) {
  // HDF5 leaves the buffer as it is where nothing was written and there is no fill value.
  std::memset(to, 0, box.size() * dataset.format->size);
  const Lock lock;
  read_selection(dataset, box, dataset.format->memory_type, simple_space(box.shape()), to);
}

Access library_access(const Dataset& dataset, const Storage& storage) {
  const Index size = dataset.format->size;
  const Index block = block_bytes(dataset.shape, size);
  Index bytes = block;
  // Each read of a virtual dataset goes through all of its mappings, so fewer reads pay.
  if (storage.is_virtual) bytes = std::clamp(product(dataset.shape) * size / 256, bytes, 4 * MiB);
  // Cells cross as few sources as they can, and a run within one plain chunk is a single system call.
  const Shape source = storage.mappings.empty() ? dataset.shape : storage.mappings[0].target.shape();
  const Shape chunk = stacked_chunk(storage.largest_chunk, source);
  const bool within_chunks = !storage.is_filtered && storage.largest_chunk_bytes >= block;
  Shape cell = within_chunks ? run_shape(chunk, bytes / size) : multiple_of(chunk, source, bytes / size);
  if (cell == source) cell = multiple_of(source, dataset.shape, bytes / size);
  bytes = product(cell) * size;
  return {.cell = [cell](const Shape&) { return Shape(cell); },
          .grain = storage.is_filtered ? chunk : Shape(chunk.size(), 1),
          .reader_bytes = bytes + (storage.is_filtered ? 2 * storage.largest_chunk_bytes : 0),
          .make_reader = [&dataset, &storage,
                          bytes] { return std::make_unique<LibraryReader>(dataset, storage, bytes); }};
}

}  // namespace bigfft::detail::formats::hdf5
