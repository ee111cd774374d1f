#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include <bigfft/errors.hpp>

#include "formats/bytes.hpp"
#include "formats/stored_array.hpp"
#include "stores/file.hpp"

// Readers for arrays whose values are stored in long runs.
namespace bigfft::detail::formats {
namespace {

/// Reading across a shorter gap costs less than another system call.
constexpr Index longest_skipped_gap = 4 * KiB;

/// Fetches a box by reading everything from its first value to its last.
class RunReader : public Reader {
 public:
  RunReader(const Shape& shape, Index size)
      : strides_(dense_strides(shape, size)), size_(size), buffer_(make_bytes(block_bytes(shape, size))) {}

  RawBox fetch(const Box& box, std::byte* landing) override {
    const auto [begin, bytes] = range_of(box);
    std::byte* to = landing != nullptr && bytes == box.size() * size_ ? landing : buffer_.get();
    read(begin, {to, static_cast<std::size_t>(bytes)});
    return {to, strides_};
  }

 protected:
  /// `begin` is in bytes from the array's first value.
  virtual void read(Index begin, std::span<std::byte> bytes) = 0;

  /// The box's start and length, in bytes.
  std::pair<Index, Index> range_of(const Box& box) const {
    Index begin = 0;
    Index bytes = size_;
    for (std::size_t axis = 0; axis < strides_.size(); ++axis) {
      begin += box.begin[axis] * strides_[axis];
      bytes += (box.extent(axis) - 1) * strides_[axis];
    }
    return {begin, bytes};
  }

  Shape strides_;
  Index size_;
  Bytes buffer_;
};

using Locator = std::function<Location(Index)>;

class FileReader : public RunReader {
 public:
  FileReader(const StoredArray& array, const Shape& shape, Index layer_bytes, Locator locate)
      : RunReader(shape, array.number.size),
        array_(array),
        layer_bytes_(layer_bytes),
        locate_(std::move(locate)) {}

 protected:
  void read(Index begin, std::span<std::byte> bytes) override {
    const Location layer = locate_(begin / layer_bytes_);
    // A descriptor of its own gives each thread its own read-ahead.
    if (!file_ || file_->path().native() != *layer.file) file_.emplace(*layer.file, File::Mode::read);
    const Index offset = layer.offset + begin % layer_bytes_;
    try {
      file_->read(offset, bytes);
    } catch (const IoError& error) {
      if (file_->size() < offset + std::ssize(bytes)) refuse_damaged(array_.label(), error.what());
      throw;
    }
  }

 private:
  const StoredArray& array_;
  Index layer_bytes_;
  Locator locate_;
  std::optional<File> file_;
};

Shape backwards(const Shape& shape) { return {shape.rbegin(), shape.rend()}; }

/// The file holds the transpose. With `by_layers`, a box is a short run for each index of its last axis.
class FortranReader : public FileReader {
 public:
  FortranReader(const StoredArray& array, const Locator& locate, bool by_layers)
      : FileReader(array, backwards(array.shape), product(array.shape) * array.number.size, locate),
        by_layers_(by_layers) {}

  RawBox fetch(const Box& box, std::byte* /*landing*/) override {
    const Box stored{backwards(box.begin), backwards(box.end)};
    if (!by_layers_) return {FileReader::fetch(stored, nullptr).data, backwards(strides_)};
    const auto [begin, bytes] = range_of(with_range(stored, 0, stored.begin[0], stored.begin[0] + 1));
    for (Index i = 0; i < stored.extent(0); ++i)
      read(begin + i * strides_[0], {buffer_.get() + i * bytes, static_cast<std::size_t>(bytes)});
    RawBox raw{buffer_.get(), backwards(strides_)};
    raw.strides.back() = bytes;
    return raw;
  }

 private:
  bool by_layers_;
};

int long_axis(const Box& box, bool pairs) {
  const Shape shape = box.shape();
  return static_cast<int>(std::max_element(shape.begin(), shape.end() - (pairs ? 1 : 0)) - shape.begin());
}

class FlatReader : public RunReader {
 public:
  FlatReader(const Access& stored, const Box& box, bool pairs, const Shape& shape, Index size)
      : RunReader(shape, size), axis_(long_axis(box, pairs)), stored_(stored.make_reader()) {
    const int last = static_cast<int>(box.begin.size()) - 1;
    for (Index i = box.begin[last]; pairs && i < box.end[last]; ++i)
      parts_.push_back(with_range(box, last, i, i + 1));
    if (!pairs) parts_ = {box};
    cell_ = stored.cell(parts_[0].shape())[axis_];
  }

 private:
  void read(Index begin, std::span<std::byte> bytes) override {
    const Index stride = size_ * std::ssize(parts_);
    std::byte* part_start = bytes.data();
    for (const Box& part : parts_) {
      std::byte* to = std::exchange(part_start, part_start + size_);
      Index next = part.begin[axis_] + begin / stride;
      for (const Index end = next + std::ssize(bytes) / stride; next < end;) {
        const Index count = std::min(end - next, cell_ - next % cell_);
        const RawBox raw =
            stored_->fetch(with_range(part, axis_, next, next + count), stride == size_ ? to : nullptr);
        if (raw.data != to) copy_values(raw.data, raw.strides[axis_], count, to, stride);
        to += count * stride;
        next += count;
      }
    }
  }

  void copy_values(const std::byte* from, Index from_stride, Index count, std::byte* to, Index stride) const {
    if (from_stride == size_ && stride == size_) {
      std::memcpy(to, from, count * size_);
    } else {
      for (Index i = 0; i < count; ++i) std::memcpy(to + i * stride, from + i * from_stride, size_);
    }
  }

  int axis_;
  std::unique_ptr<Reader> stored_;
  std::vector<Box> parts_;
  Index cell_ = 1;
};

/// Cells like `longest`, which is a run of `shape`, cut short where a box's part would have long gaps.
auto run_cells(const Shape& shape, Index size, const Shape& longest) {
  return [=](const Shape& box) {
    Shape cell = longest;
    Index stride = size;
    for (auto axis = shape.size(); axis-- > 0; stride *= shape[axis]) {
      if ((shape[axis] - box[axis]) * stride > longest_skipped_gap) std::fill_n(cell.begin(), axis, 1);
    }
    return cell;
  };
}

Locator single_run(const StoredArray& array, const std::filesystem::path& file, Index offset) {
  const Index needed = saturated_size(array.shape, array.number.size);
  const Index present = std::max<Index>(0, static_cast<Index>(std::filesystem::file_size(file)) - offset);
  if (present < needed)
    refuse_damaged(array.label(), fmt::format("its values end early, after {} of {} bytes", present, needed));
  return [name = file.string(), offset](Index) { return Location{&name, offset}; };
}

}  // namespace

Index block_bytes(const Shape& shape, Index size) {
  return std::clamp(saturated_size(shape, size) / 4096, 64 * KiB, 256 * KiB);
}

void repeat(std::span<const std::byte> value, std::byte* to, Index bytes) {
  std::ranges::copy(value, to);
  for (Index done = std::ssize(value); done < bytes; done *= 2)
    std::memcpy(to + done, to, std::min(done, bytes - done));
}

Access layered_access(const StoredArray& array, int outer_axes, std::function<Location(Index)> locate) {
  const Index size = array.number.size;
  Shape layer = array.shape;
  std::fill_n(layer.begin(), outer_axes, 1);
  const Index block = block_bytes(array.shape, size);
  return {.cell = run_cells(array.shape, size, run_shape(layer, block / size)),
          .grain = Shape(layer.size(), 1),
          .reader_bytes = block,
          .make_reader =
              [&array, layer_bytes = product(layer) * size, locate = std::move(locate)] {
                return std::make_unique<FileReader>(array, array.shape, layer_bytes, locate);
              },
          .files = {std::filesystem::weakly_canonical(array.file)}};
}

Access contiguous_access(const StoredArray& array, const std::filesystem::path& file, Index offset) {
  return layered_access(array, 0, single_run(array, file, offset));
}

Access fortran_access(const StoredArray& array, Index offset) {
  // Cells this thick along the last axis fill whole cache lines of a tile.
  constexpr Index thickness = 16;
  const Index size = array.number.size;
  const Shape stored = backwards(array.shape);
  const Locator locate = single_run(array, array.file, offset);
  Access access = layered_access(array, 0, locate);
  const Index run = access.reader_bytes / size;
  const bool by_layers = product(stored) / stored[0] > run / thickness;
  const auto cells = run_cells(stored, size, run_shape(stored, by_layers ? run / thickness : run));
  access.cell = [=](const Shape& box) {
    Shape cell = backwards(cells(backwards(box)));
    if (by_layers) cell.back() = thickness;
    return cell;
  };
  // Tiles that are thin along the first axis would each read the whole file.
  access.grain = backwards(run_shape(stored, KiB / size));
  access.make_reader = [&array, locate, by_layers] {
    return std::make_unique<FortranReader>(array, locate, by_layers);
  };
  return access;
}

Access reshaped_access(const StoredArray& array, const Access& stored, const Box& box, bool pairs,
                       const Shape& shape) {
  const Index size = array.number.size;
  const Index block = block_bytes(shape, size);
  return {.cell = run_cells(shape, size, run_shape(shape, block / size)),
          .grain = run_shape(shape, stored.grain[long_axis(box, pairs)] * (pairs ? 2 : 1)),
          .reader_bytes = block + stored.reader_bytes,
          .make_reader = [=] { return std::make_unique<FlatReader>(stored, box, pairs, shape, size); }};
}

}  // namespace bigfft::detail::formats
