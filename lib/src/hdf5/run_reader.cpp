#include <algorithm>
#include <cstring>

#include "hdf5/reader.hpp"
#include "stores/file.hpp"

// Readers for arrays whose values are stored as one run, in C order.
namespace bigfft::detail::hdf5 {
namespace {

/// Reading across a shorter gap costs less than another system call.
constexpr Index longest_skipped_gap = 4 * KiB;

/// Fetches a box by reading everything from its first value to its last.
class RunReader : public Reader {
 public:
  RunReader(const Shape& shape, Index size, Index bytes)
      : strides_(dense_strides(shape, size)), size_(size), buffer_(make_buffer(bytes)) {}

  RawBox fetch(const Box& box, std::byte* landing) final {
    Index begin = 0;
    Index bytes = size_;
    for (std::size_t axis = 0; axis < strides_.size(); ++axis) {
      begin += box.begin[axis] * strides_[axis];
      bytes += (box.extent(axis) - 1) * strides_[axis];
    }
    std::byte* to = landing != nullptr && bytes == box.size() * size_ ? landing : buffer_.get();
    read(begin, {to, static_cast<std::size_t>(bytes)});
    return {to, strides_};
  }

 private:
  /// `begin` is in bytes from the array's first value.
  virtual void read(Index begin, std::span<std::byte> bytes) = 0;

  Shape strides_;
  Index size_;
  Buffer buffer_;
};

class FileReader : public RunReader {
 public:
  FileReader(const Dataset& dataset, const Shape& shape, Index offset)
      : RunReader(shape, dataset.format->size, block_bytes(dataset)),
        dataset_(dataset),
        // A descriptor of its own gives each thread its own read-ahead.
        file_(dataset.files.back(), File::Mode::read),
        offset_(offset) {}

 private:
  void read(Index begin, std::span<std::byte> bytes) override {
    try {
      file_.read(offset_ + begin, bytes);
    } catch (const IoError& error) {
      if (file_.size() < offset_ + begin + std::ssize(bytes)) dataset_.refuse_as_damaged(error.what());
      throw;
    }
  }

  const Dataset& dataset_;
  File file_;
  Index offset_;
};

int long_axis(const Shape& shape) {
  return static_cast<int>(std::ranges::max_element(shape) - shape.begin());
}

class FlatReader : public RunReader {
 public:
  FlatReader(const Dataset& dataset, const Shape& shape, const Access& flat)
      : RunReader(shape, dataset.format->size, block_bytes(dataset)),
        whole_(box_of(dataset.shape)),
        axis_(long_axis(dataset.shape)),
        cell_(flat.cell(dataset.shape)[axis_]),
        size_(dataset.format->size),
        flat_(flat.make_reader()) {}

 private:
  void read(Index begin, std::span<std::byte> bytes) override {
    for (Index next = begin / size_; !bytes.empty();) {
      const Index count = std::min(std::ssize(bytes) / size_, cell_ - next % cell_);
      const RawBox raw = flat_->fetch(with_range(whole_, axis_, next, next + count), nullptr);
      if (raw.strides[axis_] == size_) {
        std::memcpy(bytes.data(), raw.data, count * size_);
      } else {
        for (Index i = 0; i < count; ++i)
          std::memcpy(&bytes[i * size_], raw.data + i * raw.strides[axis_], size_);
      }
      bytes = bytes.subspan(count * size_);
      next += count;
    }
  }

  Box whole_;
  int axis_;
  Index cell_;
  Index size_;
  std::unique_ptr<Reader> flat_;
};

/// Cells that are runs of `shape`, cut short where a box's part of one would have long gaps.
auto run_cells(const Dataset& dataset, const Shape& shape) {
  const Index size = dataset.format->size;
  return [shape, size, longest = run_shape(shape, block_bytes(dataset) / size)](const Shape& box) {
    Shape cell = longest;
    Index stride = size;
    for (auto axis = shape.size(); axis-- > 0; stride *= shape[axis]) {
      if ((shape[axis] - box[axis]) * stride > longest_skipped_gap) std::fill_n(cell.begin(), axis, 1);
    }
    return cell;
  };
}

}  // namespace

Access contiguous_access(const Dataset& dataset, const Storage& storage, const Shape& shape) {
  return {.cell = run_cells(dataset, shape),
          .grain = Shape(shape.size(), 1),
          .reader_bytes = block_bytes(dataset),
          .make_reader = [&dataset, shape, offset = *storage.offset] {
            return std::make_unique<FileReader>(dataset, shape, offset);
          }};
}

Access reshaped_access(const Dataset& dataset, const Access& flat, const Shape& shape) {
  return {
      .cell = run_cells(dataset, shape),
      .grain = run_shape(shape, product(flat.grain)),
      .reader_bytes = block_bytes(dataset) + flat.reader_bytes,
      .make_reader = [&dataset, shape, flat] { return std::make_unique<FlatReader>(dataset, shape, flat); }};
}

}  // namespace bigfft::detail::hdf5
