#pragma once

#include <memory>

#include "formats/stored_array.hpp"
#include "stores/store.hpp"

namespace bigfft::detail {

/// An array as a job sees it: its shape and working type are settled, and no values have been read.
class InputArray {
 public:
  virtual ~InputArray() = default;

  /// Boxes that start at multiples of this shape decompress each chunk once. All ones if any box will do.
  virtual Shape grain() const = 0;
  /// The memory that each reading thread needs, besides the tile.
  virtual Index reader_bytes() const = 0;
  /// Changes if the values may have changed: names, sizes and modification times of every file behind it.
  virtual std::string identity() const = 0;
  /// Those files, or the folder of them, which must never be written to.
  virtual std::vector<std::string> files() const = 0;
  /// A source that unpacks, checks and converts values on `readers` threads, and that holds no more than
  /// `readers * reader_bytes()` however many threads call it. This object must outlive it.
  virtual std::unique_ptr<Source> open(int readers) const = 0;
};

namespace formats {

/// How a job reads a stored array.
struct Reading {
  Box region{};
  bool pairs = false;  ///< The region's last axis holds real and imaginary parts.
  /// That of the region's values but for axes of length 1, or any shape of the same size if it is flat.
  Shape shape{};
  Type type = Type::float32;  ///< Complex if the values are.
  std::optional<double> missing{};
  bool is_kernel = false;
  /// For a plan, a file may claim any size.
  bool only_planning = false;
};

/// Checks everything about an array but its values. Throws InvalidArgument.
std::unique_ptr<InputArray> make_input_array(std::shared_ptr<const StoredArray> array, const Reading& reading,
                                             std::vector<std::string>& warnings);

}  // namespace formats
}  // namespace bigfft::detail
