#include "formats/input_array.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include <bigfft/errors.hpp>

#include "formats/bytes.hpp"
#include "formats/decoder.hpp"
#include "formats/pool.hpp"
#include "formats/unit_axes.hpp"
#include "support/text.hpp"
#include "support/thread_pool.hpp"

namespace bigfft::detail::formats {
namespace {

/// More tasks than threads, since cells differ in cost.
constexpr Index tasks_per_thread = 8;

/// Claims beyond these sizes are believed only if the files are at least 1 / most_expansion as large.
constexpr Index largest_unbacked_array = 64 * GiB;
constexpr Index largest_unbacked_chunk = 256 * MiB;
constexpr Index most_expansion = 10'000;

Shape with_parts(Shape values, bool pairs, Index for_parts) {
  if (pairs) values.push_back(for_parts);
  return values;
}

/// Calls body(value) for each value of a dense view, with a pointer to its first number.
template <class Body>
void for_each_value(const View& view, const Body& body) {
  with_precision(view.type, [&]<class Real>(Real) {
    auto* numbers = reinterpret_cast<Real*>(view.data);
    const Index count = view.box.size();
    for (Index i = 0; i < count; ++i) body(numbers + (is_complex(view.type) ? 2 * i : i));
  });
}

class DecodedArray : public InputArray {
 public:
  DecodedArray(std::shared_ptr<const StoredArray> array, const Reading& reading, const Packing& packing)
      : array_(std::move(array)),
        reading_(reading),
        stored_(array_->access()),
        shape_(with_parts(reading.shape, reading.pairs, 2)),
        access_(stored_),
        region_(reading.region),
        written_(box_of(stored_.written.empty() ? array_->shape : stored_.written)),
        // The parts of a pair are decoded apart, so a missing one is only flagged at first.
        decoder_(array_->number, packing, reading.pairs ? real_of(reading.type) : reading.type,
                 reading.pairs && reading.missing ? NAN : reading.missing) {
    if (without_unit_axes(shape_) != without_unit_axes(region_.shape())) reshape();
    if (!reading.only_planning) check_claims();
    const bool may_replace = reading.missing && (!packing.marks.empty() || packing.lowest ||
                                                 packing.highest || !contains(written_, region_));
    if (!array_->number.complex && !reading.pairs && !packing.rescales() && !may_replace)
      integers_ = short_integers(packing.scalar);
    if (integers_) checker_.emplace(array_->number, packing, *integers_, std::nullopt);
  }

  Shape grain() const override {
    Shape grain = region_.shape();
    std::ranges::transform(grain, access_.grain, grain.begin(), std::ranges::min);
    grain = carry_over(grain, region_.shape(), shape_, 1);
    grain.resize(reading_.shape.size());
    return grain;
  }
  Index reader_bytes() const override { return access_.reader_bytes; }
  std::string identity() const override {
    std::string text = array_->name;
    if (reading_.region != box_of(array_->shape))
      text +=
          fmt::format(" from {} to {}", shape_text(reading_.region.begin), shape_text(reading_.region.end));
    std::size_t stamps = 0;  // A folder may hold millions of files, in any order.
    visit_files([&](const std::filesystem::path& file) {
      std::error_code gone;
      const std::string stamp =
          fmt::format("\n{} {} {}", file.string(), std::filesystem::file_size(file, gone),
                      std::filesystem::last_write_time(file, gone).time_since_epoch().count());
      if (stored_.visit_files) {
        stamps += std::hash<std::string>()(stamp);
      } else {
        text += stamp;
      }
    });
    return stored_.visit_files ? fmt::format("{} files {:x}", text, stamps) : text;
  }
  std::vector<std::string> files() const override { return stored_.files; }
  std::unique_ptr<Source> open(int readers) const override;

  const Access& access() const { return access_; }
  std::optional<Type> integers() const { return integers_; }

  void read(const View& buffer, Pool<Reader>& readers, ThreadPool& threads) const {
    const View tile = for_readers(buffer);
    const Box box = intersect(tile.box, written_);
    if (box != tile.box) fill_unwritten(buffer, tile.box);
    if (box.size() == 0) return;
    const Shape cell = access_.cell(box.shape());
    Box aligned = box;
    for (std::size_t axis = 0; axis < cell.size(); ++axis)
      aligned.begin[axis] -= aligned.begin[axis] % cell[axis];
    const Tiling cells(aligned, cell);
    // Tasks that shared a chunk would each unpack it.
    const Index grains = ceil_div(aligned.size(), product(access_.grain));
    const Index tasks =
        std::min({cells.count(), product(cell) < product(access_.grain) ? grains : cells.count(),
                  tasks_per_thread * threads.threads()});
    threads.for_each(tasks, [&](Index task) {
      const Box share = slab_of(box_of({cells.count()}), 0, static_cast<int>(task), static_cast<int>(tasks));
      readers.with_one([&](Reader& reader) {
        for (Index i = share.begin[0]; i < share.end[0]; ++i)
          read_part(reader, tile, intersect(box, cells[i]));
      });
    });
    if (!reading_.pairs || !reading_.missing) return;
    for_each_value(buffer, [&](auto* value) {
      if (std::isnan(value[0]) || std::isnan(value[1])) set_missing(value);
    });
  }

 private:
  void reshape() {
    if (!contains(written_, region_)) {
      throw InvalidArgument(fmt::format("only {} of {} were written, so `dims` cannot reshape it",
                                        shape_text(written_.end), array_->label()));
    }
    access_ = reshaped_access(*array_, stored_, region_, reading_.pairs, shape_);
    written_ = region_ = box_of(shape_);
  }

  void visit_files(const FileVisitor& visit) const {
    if (stored_.visit_files) return stored_.visit_files(reading_.region, visit);
    for (const std::string& file : stored_.files) visit(file);
  }

  void check_claims() const {
    const auto check = [&](const char* what, const Shape& shape, Index limit) {
      const Index claimed = saturated_size(shape, array_->number.size);
      if (claimed <= limit) return;
      Index present = 0;
      visit_files([&](const auto& file) { present += static_cast<Index>(std::filesystem::file_size(file)); });
      if (claimed / most_expansion <= present) return;
      throw InvalidArgument(
          fmt::format("{} claims {} of {} ({}) with only {} stored; past {}, at most {} times what is stored "
                      "is accepted, so check that the file was written completely",
                      array_->label(), what, shape_text(shape), bytes_text(claimed), bytes_text(present),
                      bytes_text(limit), most_expansion));
    };
    check("a shape", reading_.region.shape(), largest_unbacked_array);
    check("a chunk", stored_.packed_chunk, largest_unbacked_chunk);
  }

  /// The same memory, with the axes, indices and type that the readers use.
  View for_readers(const View& buffer) const {
    const bool pairs = reading_.pairs;
    const Type type = pairs ? real_of(buffer.type) : buffer.type;
    const Shape shape = region_.shape();
    Box box = carry_over({with_parts(buffer.box.begin, pairs, 0), with_parts(buffer.box.end, pairs, 2)},
                         shape_, shape);
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      box.begin[axis] += region_.begin[axis];
      box.end[axis] += region_.begin[axis];
    }
    return {buffer.data, type, box,
            carry_over(with_parts(buffer.strides, pairs, size_of(type)), shape_, shape, size_of(type))};
  }

  template <class Real>
  void set_missing(Real* value) const {
    value[0] = static_cast<Real>(*reading_.missing);
    if (is_complex(reading_.type)) value[1] = 0;
  }

  void fill_unwritten(const View& buffer, const Box& box) const {
    if (reading_.missing) return for_each_value(buffer, [&](auto* value) { set_missing(value); });
    Shape index = box.begin;
    std::size_t axis = 0;
    while (box.end[axis] <= written_.end[axis]) ++axis;
    index[axis] = std::max(index[axis], written_.end[axis]);
    refuse("beyond the records that were written", index);
  }

  /// Fills a box of a dense tile that lies in one cell.
  void read_part(Reader& reader, const View& tile, const Box& box) const {
    const View part = tile.part(box);
    const Decoder& decoder = is_integer(tile.type) ? checker_.value() : decoder_;
    const RawBox raw = reader.fetch(box, decoder.is_verbatim() && part.is_dense() ? part.data : nullptr);
    const LoopNest nest(box.shape(), raw.strides, part.strides);
    const LoopNest::Loop row = nest.loops[0];
    nest.for_each_outside(1, [&](Index from, Index to) {
      const Index from_stride = row.count > 1 ? row.from_stride : array_->number.size;
      const Index to_stride = row.count > 1 ? row.to_stride : size_of(tile.type);
      if (const auto bad =
              decoder.decode({raw.data + from, from_stride, part.data + to, to_stride, row.count})) {
        const Index position = (part.data + to + bad->position * to_stride - tile.data) / size_of(tile.type);
        refuse(bad->name, Tiling(tile.box, Shape(box.begin.size(), 1))[position].begin);
      }
    });
  }

  [[noreturn]] void refuse(const char* name, const Shape& index) const {
    const std::string cell = fmt::format("{}{} at index [{}]", reading_.is_kernel ? "the kernel " : "",
                                         array_->label(), fmt::join(index, ", "));
    if (name == nullptr) {
      throw InvalidArgument(fmt::format("the value of {} is too large for {}", cell,
                                        is_double(reading_.type)
                                            ? "double precision; scale the data down"
                                            : "single precision; use `precision` double"));
    }
    throw InvalidArgument(
        fmt::format("the value of {} is {}, which would spoil every output value; {}", cell, name,
                    reading_.is_kernel ? "correct the kernel"
                                       : "fill such cells with `missing` mean, leave them out of a Gaussian "
                                         "filter with `missing` skip, or replace them with `missing` V"));
  }

  std::shared_ptr<const StoredArray> array_;
  Reading reading_;
  Access stored_;
  Shape shape_;  ///< As the job sees it, with an axis for the parts of pairs.
  // These three describe the array that the readers see: the stored one, unless it is reshaped.
  Access access_;
  Box region_;
  Box written_;
  Decoder decoder_;
  std::optional<Type> integers_;    ///< Set if the stored integers are the values, with none to replace.
  std::optional<Decoder> checker_;  ///< For tiles of those.
};

class DecodingSource : public Source {
 public:
  DecodingSource(const DecodedArray& array, int readers)
      : array_(array), readers_(readers, array.access().make_reader), threads_(readers) {}

  Pieces read(const View& buffer) override {
    if (buffer.box.size() > 0) array_.read(buffer, readers_, threads_);
    return {buffer};
  }
  std::optional<Type> integers() const override { return array_.integers(); }

 private:
  const DecodedArray& array_;
  Pool<Reader> readers_;
  ThreadPool threads_;
};

std::unique_ptr<Source> DecodedArray::open(int readers) const {
  return std::make_unique<DecodingSource>(*this, std::max(readers, 1));
}

}  // namespace

std::unique_ptr<InputArray> make_input_array(std::shared_ptr<const StoredArray> array, const Reading& reading,
                                             std::vector<std::string>& warnings) {
  const Packing packing = array->packing(warnings);
  return std::make_unique<DecodedArray>(std::move(array), reading, packing);
}

}  // namespace bigfft::detail::formats
