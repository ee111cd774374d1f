#pragma once

#include "formats/metadata.hpp"
#include "formats/packing.hpp"
#include "formats/reader.hpp"

// What a format provides for reading: a list of a file's arrays and, for each, a description and a way to
// its stored values. Decoding, selecting, checking and threads are shared. Faults are InvalidArgument.
namespace bigfft::detail::formats {

/// A numeric array in a file. Nothing but its description has been read.
class StoredArray {
 public:
  virtual ~StoredArray() = default;

  std::filesystem::path file;  ///< As the user named it.
  std::string name = "/";      ///< Within the file; "/" if it is all that the file holds.
  Shape shape;
  NumberFormat number;
  Attributes attributes;

  /// "/data in volume.h5"
  std::string label() const { return name == "/" ? file.string() : name + " in " + file.string(); }
  /// Whether it says that its last axis holds real and imaginary parts, as TRIQS and ALPS do.
  bool holds_pairs() const;
  /// Checks that the values can be read. This object must outlive the result.
  virtual Access access() const = 0;
  virtual Packing packing(std::vector<std::string>& /*warnings*/) const { return {number.scalar}; }
  virtual Metadata metadata() const { return metadata_in(attributes, shape); }
};

/// Something in a file that a user may take for an array.
struct Entry {
  /// In the order in which messages list them. An auxiliary array, such as a coordinate or a coarser level,
  /// is taken only by its name or for want of another.
  enum class Kind { array, auxiliary, unreadable, broken_link, other };
  Kind kind = Kind::other;
  std::string name{};
  std::string description{};  ///< Its shape and type, or why it cannot be read.
  Shape shape{};
  std::vector<std::string> companions{};  ///< The entries that it names as its coordinates or bounds.
  bool is_dimension = false;  ///< It stands for an axis of others, with numbers, texts or no values.

  bool is_array() const { return kind <= Kind::auxiliary; }
};

/// An array, or else another thing, whose type has the name `type`.
Entry entry_of(const std::string& name, const Shape& shape, const std::string& type, bool is_numeric = true,
               const Attributes& attributes = {});

class ArrayFile {
 public:
  virtual ~ArrayFile() = default;
  virtual std::vector<Entry> entries() const = 0;
  /// `name` starts with a slash. The array does not need this object.
  virtual std::shared_ptr<const StoredArray> open(const std::string& name) const = 0;
};

/// A file whose arrays are all described already. `others` are its entries that are not numeric arrays.
std::unique_ptr<ArrayFile> file_of(std::vector<std::shared_ptr<const StoredArray>> arrays,
                                   const std::filesystem::path& path, std::vector<Entry> others = {});

/// Whether it runs over times, channels, samples or images.
bool is_batch_axis(const Axis& axis);

/// Gives an axis the values of a one-dimensional array, if they are all there; of too many, only their step.
void read_coordinates(const std::shared_ptr<const StoredArray>& array, Index length, Axis& axis);

}  // namespace bigfft::detail::formats
