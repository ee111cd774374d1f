#pragma once

#include <filesystem>
#include <memory>
#include <span>

#include "geometry/view.hpp"

namespace bigfft::detail::formats {

class StoredArray;

/// Stored values in memory, in the array's number format.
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

using FileVisitor = std::function<void(const std::filesystem::path&)>;

/// How an array is best read: in the cells of a regular grid.
struct Access {
  /// The shape of the cells in which to read a box of the given shape.
  std::function<Shape(const Shape&)> cell{};
  Shape grain{};  ///< Of the cells that cost as much to read in part as in whole.
  Index reader_bytes = 0;
  std::function<std::unique_ptr<Reader>()> make_reader{};

  /// Every file or folder behind the array.
  std::vector<std::string> files{};
  /// If those are folders: visits the files in them that hold a box.
  std::function<void(const Box&, const FileVisitor&)> visit_files{};
  /// The largest piece that has to be unpacked whole. Empty if nothing is packed.
  Shape packed_chunk{};
  /// The corner of the array that was written, if it is not all of it. Cells beyond are missing.
  Shape written{};
};

// An array must outlive each of these. The first two refuse a file that is too short.

/// For values that lie in one run of a file, in C order.
Access contiguous_access(const StoredArray& array, const std::filesystem::path& file, Index offset);
/// The same in Fortran order.
Access fortran_access(const StoredArray& array, Index offset);

struct Location {
  const std::string* file = nullptr;
  Index offset = 0;
};
/// For an array with a run for each index of its first `outer_axes`. Runs are numbered in C order.
Access layered_access(const StoredArray& array, int outer_axes, std::function<Location(Index)> locate);

/// A box with one long axis, read through `stored` and seen as an array of `shape`. With `pairs`, both also
/// end in an axis of length 2.
Access reshaped_access(const StoredArray& array, const Access& stored, const Box& box, bool pairs,
                       const Shape& shape);

/// The bytes to read at a time where the layout leaves the choice.
Index block_bytes(const Shape& shape, Index size);

/// Memory that is not touched until it is used.
using Bytes = std::unique_ptr<std::byte[]>;
inline Bytes make_bytes(Index count) { return std::make_unique_for_overwrite<std::byte[]>(count); }

/// Fills `bytes`, a multiple of the size of `value`, with copies of it.
void repeat(std::span<const std::byte> value, std::byte* to, Index bytes);

}  // namespace bigfft::detail::formats
