#pragma once

#include <memory>

#include "geometry/view.hpp"
#include "hdf5/storage.hpp"

namespace bigfft::detail::hdf5 {

/// Stored values in memory, in the dataset's memory type.
struct RawBox {
  const std::byte* data = nullptr;  ///< The first value of the box.
  Shape strides{};                  ///< In bytes.
};

/// One thread's way to the stored values, with its buffers.
class Reader {
 public:
  virtual ~Reader() = default;
  /// `box` lies within one cell. The result is valid until the next call. Unless `landing` is null, it has
  /// room for the box, dense, and the reader may put it there.
  virtual RawBox fetch(const Box& box, std::byte* landing) = 0;
};

/// How an array is best read: in the cells of a regular grid.
struct Access {
  /// The shape of the cells in which to read a box of the given shape.
  std::function<Shape(const Shape&)> cell;
  Shape grain;  ///< Of the cells that cost as much to read in part as in whole.
  Index reader_bytes = 0;
  std::function<std::unique_ptr<Reader>()> make_reader;
};

// The dataset and its storage must outlive each of these.

/// For values that lie in one run of the file, seen as an array of `shape`.
Access contiguous_access(const Dataset& dataset, const Storage& storage, const Shape& shape);
/// A chunk at a time, unpacked outside HDF5 where its filters allow.
Access chunk_access(const Dataset& dataset, const Storage& storage);
/// Through HDF5, for every other layout.
Access library_access(const Dataset& dataset, const Storage& storage);
/// A dataset with one long axis, read through `flat` and seen as an array of `shape`.
Access reshaped_access(const Dataset& dataset, const Access& flat, const Shape& shape);

/// The bytes to read at a time where the layout leaves the choice.
Index block_bytes(const Dataset& dataset);
/// Reads a box through HDF5, to where it lies dense.
void read_box(const Dataset& dataset, const Box& box, std::byte* to);

/// Memory that is not touched until it is used.
using Buffer = std::unique_ptr<std::byte[]>;
inline Buffer make_buffer(Index bytes) { return std::make_unique_for_overwrite<std::byte[]>(bytes); }

}  // namespace bigfft::detail::hdf5
