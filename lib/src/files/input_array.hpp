#pragma once

#include <memory>

#include "stores/store.hpp"

namespace bigfft::detail {

/// A dataset as a job sees it: its shape and working type are settled, and no values have been read.
class InputArray {
 public:
  virtual ~InputArray() = default;

  /// Boxes that start at multiples of this shape decompress each chunk once. All ones if any box will do.
  virtual Shape grain() const = 0;
  /// The memory that each reading thread needs, besides the tile.
  virtual Index reader_bytes() const = 0;
  /// Changes if the values may have changed: names, sizes and modification times of every file behind it.
  virtual std::string identity() const = 0;
  /// Those files, which must never be written to.
  virtual std::vector<std::string> files() const = 0;
  /// A source that unpacks, checks and converts values on `readers` threads, and that holds no more than
  /// `readers * reader_bytes()` however many threads call it. This object must outlive it.
  virtual std::unique_ptr<Source> open(int readers) const = 0;
};

}  // namespace bigfft::detail
