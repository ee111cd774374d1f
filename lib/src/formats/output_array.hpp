#pragma once

#include "formats/input_array.hpp"
#include "formats/pool.hpp"
#include "formats/spectrum_attributes.hpp"
#include "stores/file.hpp"
#include "support/thread_pool.hpp"

// What a format provides for writing. Most put a header before one run of values, and need nothing else.
namespace bigfft::detail::formats {

struct OutputDescription {
  std::filesystem::path path{};  ///< The name that it will get.
  std::string name = "/data";    ///< Within the file, where arrays have names.
  Shape shape{};
  NumberFormat number{};  ///< In the machine's byte order.
  bool number_was_chosen = false;
  Metadata metadata{};  ///< For a spectrum, the axes of its field.
  std::optional<SpectrumAttributes> spectrum{};
  bool name_was_chosen = false;
  bool has_holes = false;  ///< Its missing cells are NaN.

  /// An array with a chosen name replaces only the array of that name. Any other replaces the whole file.
  bool is_named() const { return name_was_chosen || name != OutputDescription().name; }
  /// What is true of the array itself. Of a spectrum, that is only the axes that are not transformed.
  Metadata own_metadata() const;
};

/// Where an output lies until it is whole. All ranks see the file and the folder.
struct OutputSite {
  std::filesystem::path file{};    ///< Becomes the output, unless that is a folder or repacked.
  std::filesystem::path folder{};  ///< Becomes an output that is a folder.
  Index offset = 0;                ///< Of the values in the file.
  const File* repacked = nullptr;  ///< Empty, on rank 0 only, if the output is repacked.
};

class OutputArray;
class OutputStore;

/// The outputs that go into one file.
using OutputArrays = std::vector<const OutputArray*>;

/// An output that its format has accepted. Nothing has been written.
class OutputArray {
 public:
  explicit OutputArray(OutputDescription description) : description_(std::move(description)) {}
  virtual ~OutputArray() = default;

  const OutputDescription& description() const { return description_; }
  /// The same array with its axes in the file's order, where that is not the order of its tiles.
  virtual const OutputArray& stored() const { return *this; }
  /// Of the values, before any compression.
  Index bytes() const { return product(description_.shape) * description_.number.size; }
  virtual bool is_folder() const { return false; }
  /// Whether `finish` makes the output as a second file, from the values in the site's file.
  virtual bool is_repacked() const { return false; }
  /// The room to ask for on its disk.
  Index disk_bytes() const { return is_repacked() ? 2 * bytes() : bytes(); }
  /// Tiles that start and end at multiples of this shape share no chunk, and are packed at once. Others are
  /// right too, but wait in the site's file until `finish`. All ones if any tile will do.
  virtual Shape grain() const { return Shape(description_.shape.size(), 1); }
  /// The shape of the blocks in which the site's file holds the values.
  Shape block() const { return is_folder() ? grain() : description_.shape; }
  /// The memory that each writing thread needs besides the tile, which holds values of `type`.
  virtual Index writer_bytes(Type type) const;

  /// Writes all but the values, to an empty file and an empty folder. Returns the offset of the values. The
  /// same description gives the same bytes.
  virtual Index create(const File& file, const std::filesystem::path& folder) const = 0;
  /// The same for all the arrays of a file, of which this is the first. Returns the offset of each.
  virtual std::vector<Index> create_together(const OutputArrays& arrays, const File& file,
                                             const std::filesystem::path& folder) const;
  /// `blocks` is a FileStore for the `stored` array in the site's file. This object must outlive the result.
  virtual std::unique_ptr<OutputStore> open(const OutputSite& site, std::unique_ptr<Store> blocks,
                                            int writers) const;

 private:
  OutputDescription description_;
};

/// Takes tiles of the working type or of its `rounding`, and stores them as the output's numbers.
class OutputStore : public Store {
 public:
  /// Axis i of `array` is axis `order[i]` of the tiles. With no order they are the same.
  OutputStore(const OutputArray& array, OutputSite site, std::unique_ptr<Store> blocks, int writers,
              std::vector<int> order = {});

  /// Rounds and clips to integers. Throws InvalidArgument for a value too large for float32.
  void write(const Pieces& pieces) override;
  std::optional<Rounding> rounding() override;
  /// After `finish`, on all ranks.
  Pieces read(const View& buffer) override;
  /// Makes durable what has been written, other than to the site's file.
  virtual void sync() {}
  /// Does this rank's part of what needs all the values, once it can see what all ranks have written. It can
  /// be run again. Calls `tick` now and then, which may throw.
  virtual void finish(int /*rank*/, int /*ranks*/, const std::function<void()>& /*tick*/) {}
  /// The coarser copies of the array that its file holds. After `finish`, all ranks make each in turn,
  /// likewise.
  virtual int coarser_levels() const { return 0; }
  virtual void make_level(int /*level*/, int /*rank*/, int /*ranks*/, const std::function<void()>& /*tick*/) {
  }
  /// The values that this store has had to clip.
  Index clipped() const { return misfits_.clipped; }

 protected:
  View in_stored_order(const View& tile) const { return order_.empty() ? tile : permuted(tile, order_); }
  /// `to` has the box of `from`, and strides for the output's numbers.
  void encode(const View& from, const View& to);
  /// The output's numbers for a box, dense at `data`. The view's type means nothing.
  View encoded_view(std::byte* data, const Box& box) const;
  virtual Access access(const StoredArray& array) const {
    return contiguous_access(array, site_.file, site_.offset);
  }

  const OutputArray& array_;
  const OutputDescription& description_;
  OutputSite site_;
  std::unique_ptr<Store> blocks_;
  ThreadPool threads_;

 private:
  class Written;

  Pieces read_stored(const View& buffer);

  std::vector<int> order_;  ///< Empty if it changes nothing.
  Pool<std::vector<std::byte>> buffers_;
  Misfits misfits_;
  std::once_flag opened_;
  std::unique_ptr<InputArray> written_;
  std::unique_ptr<Source> source_;
};

/// For a format whose files do not say what a spectrum is of.
void refuse_spectrum_in(const OutputDescription& output, const char* format);

}  // namespace bigfft::detail::formats
