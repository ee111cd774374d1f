#include "hdf5/dataset_array.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <condition_variable>

#include "hdf5/decoder.hpp"
#include "hdf5/reader.hpp"
#include "hdf5/unit_axes.hpp"
#include "support/thread_pool.hpp"

namespace bigfft::detail::hdf5 {
namespace {

/// More tasks than threads, since cells differ in cost.
constexpr Index tasks_per_thread = 8;

Access access_for(const Dataset& dataset, const Storage& storage, const Shape& shape) {
  if (storage.offset) return contiguous_access(dataset, storage, shape);
  const bool by_chunks = !storage.chunk.empty() && (!storage.filters.empty() ||
                                                    storage.largest_chunk_bytes <= 2 * block_bytes(dataset));
  const Access stored = by_chunks ? chunk_access(dataset, storage) : library_access(dataset, storage);
  return shape == dataset.shape ? stored : reshaped_access(dataset, stored, shape);
}

class DatasetArray : public InputArray {
 public:
  DatasetArray(Dataset dataset, const Reading& reading)
      : dataset_(std::move(dataset)),
        reading_(reading),
        storage_(inspect_storage(dataset_)),
        shape_(without_unit_axes(reading.shape) == without_unit_axes(dataset_.shape) ? dataset_.shape
                                                                                     : reading.shape),
        access_(access_for(dataset_, storage_, shape_)),
        decoder_(*dataset_.format, read_packing(dataset_), reading.type, reading.missing) {
    if (!reading.only_planning) check_claims(dataset_, storage_);
  }

  Shape grain() const override { return carry_over(access_.grain, shape_, reading_.shape, 1); }
  Index reader_bytes() const override { return access_.reader_bytes; }
  std::string identity() const override {
    std::string text = dataset_.name;
    std::error_code gone;
    for (const auto& file : storage_.files) {
      text += fmt::format("\n{} {} {}", file.string(), std::filesystem::file_size(file, gone),
                          std::filesystem::last_write_time(file, gone).time_since_epoch().count());
    }
    return text;
  }
  std::vector<std::string> files() const override { return {storage_.files.begin(), storage_.files.end()}; }
  std::unique_ptr<Source> open(int readers) const override;

  const Access& access() const { return access_; }

  /// The same memory, with the axes that the readers use.
  View for_readers(const View& buffer) const {
    return {buffer.data, buffer.type, carry_over(buffer.box, reading_.shape, shape_),
            carry_over(buffer.strides, reading_.shape, shape_, size_of(buffer.type))};
  }

  /// Fills the part of a dense tile that lies in one cell.
  void read_cell(Reader& reader, const View& tile, const Box& cell) const {
    const View part = tile.part(intersect(tile.box, cell));
    const RawBox raw =
        reader.fetch(part.box, decoder_.is_verbatim() && part.is_dense() ? part.data : nullptr);
    const LoopNest nest(part.box.shape(), raw.strides, part.strides);
    const LoopNest::Loop row = nest.loops[0];
    nest.for_each_outside(1, [&](Index from, Index to) {
      const Index from_stride = row.count > 1 ? row.from_stride : dataset_.format->size;
      const Index to_stride = row.count > 1 ? row.to_stride : size_of(tile.type);
      if (const auto bad =
              decoder_.decode({raw.data + from, from_stride, part.data + to, to_stride, row.count})) {
        const Index position = (part.data + to + bad->position * to_stride - tile.data) / size_of(tile.type);
        refuse(bad->kind, Tiling(tile.box, Shape(shape_.size(), 1))[position].begin);
      }
    });
  }

 private:
  [[noreturn]] void refuse(BadValue::Kind kind, const Shape& index) const {
    const std::string cell = fmt::format("{}{} at index [{}]", reading_.is_kernel ? "the kernel " : "",
                                         dataset_.label(), fmt::join(index, ", "));
    if (kind == BadValue::Kind::overflow) {
      throw InvalidArgument(fmt::format("the value of {} is too large for {}", cell,
                                        is_double(reading_.type)
                                            ? "double precision; scale the data down"
                                            : "single precision; use --precision double"));
    }
    constexpr std::array words{"NaN", "infinite", "its _FillValue"};
    throw InvalidArgument(
        fmt::format("the value of {} is {}, which would spoil every output value; {}", cell,
                    words.at(static_cast<std::size_t>(kind)),
                    reading_.is_kernel ? "correct the kernel" : "replace such cells with --missing V"));
  }

  Dataset dataset_;
  Reading reading_;
  Storage storage_;
  Shape shape_;  ///< As the readers see the array.
  Access access_;
  Decoder decoder_;
};

/// Lends a fixed number of readers to any number of threads.
class ReaderPool {
 public:
  ReaderPool(const Access& access, int readers) : access_(access), idle_(readers) {}

  void with_reader(const std::function<void(Reader&)>& body) {
    struct Loan {
      ReaderPool& pool;
      std::unique_ptr<Reader> reader;
      ~Loan() { pool.give_back(std::move(reader)); }
    } loan{*this, take()};
    if (!loan.reader) loan.reader = access_.make_reader();
    body(*loan.reader);
  }

 private:
  std::unique_ptr<Reader> take() {
    std::unique_lock lock(mutex_);
    returned_.wait(lock, [this] { return !idle_.empty(); });
    std::unique_ptr<Reader> reader = std::move(idle_.back());
    idle_.pop_back();
    return reader;
  }

  void give_back(std::unique_ptr<Reader> reader) {
    const std::scoped_lock lock(mutex_);
    idle_.push_back(std::move(reader));
    returned_.notify_one();
  }

  const Access& access_;
  std::mutex mutex_;
  std::condition_variable returned_;
  std::vector<std::unique_ptr<Reader>> idle_;  ///< Null until first needed.
};

class DatasetSource : public Source {
 public:
  DatasetSource(const DatasetArray& array, int readers)
      : array_(array), readers_(array.access(), readers), threads_(readers) {}

  Pieces read(const View& buffer) override {
    if (buffer.box.size() == 0) return {buffer};
    const View tile = array_.for_readers(buffer);
    const Shape cell = array_.access().cell(tile.box.shape());
    Box aligned = tile.box;
    for (std::size_t axis = 0; axis < cell.size(); ++axis)
      aligned.begin[axis] -= aligned.begin[axis] % cell[axis];
    const Tiling cells(aligned, cell);
    // Tasks that shared a chunk would each unpack it.
    const Index grains = ceil_div(aligned.size(), product(array_.access().grain));
    const Index tasks =
        std::min({cells.count(), product(cell) < product(array_.access().grain) ? grains : cells.count(),
                  tasks_per_thread * threads_.threads()});
    threads_.for_each(tasks, [&](Index task) {
      const Box share = slab_of(box_of({cells.count()}), 0, static_cast<int>(task), static_cast<int>(tasks));
      readers_.with_reader([&](Reader& reader) {
        for (Index i = share.begin[0]; i < share.end[0]; ++i) array_.read_cell(reader, tile, cells[i]);
      });
    });
    return {buffer};
  }

 private:
  const DatasetArray& array_;
  ReaderPool readers_;
  ThreadPool threads_;
};

std::unique_ptr<Source> DatasetArray::open(int readers) const {
  return std::make_unique<DatasetSource>(*this, std::max(readers, 1));
}

}  // namespace

std::unique_ptr<InputArray> make_input_array(Dataset dataset, const Reading& reading) {
  return std::make_unique<DatasetArray>(std::move(dataset), reading);
}

}  // namespace bigfft::detail::hdf5
