#include "formats/output_array.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <limits>

#include <bigfft/errors.hpp>

#include "geometry/copy.hpp"

namespace bigfft::detail::formats {
namespace {

/// Returns how many values lay beyond the range of `Stored`.
template <class Stored, class Real>
Index encode_row(const Real* __restrict from, Index count, Stored* __restrict to) {
  using Limits = std::numeric_limits<Stored>;
  Index beyond = 0;
  if constexpr (std::is_same_v<Stored, Real>) {
    std::memcpy(to, from, count * sizeof(Real));
  } else if constexpr (std::is_integral_v<Stored>) {
    // Both are powers of two or zero, so exact, where the largest value may not be.
    constexpr auto lowest = static_cast<Real>(Limits::min());
    constexpr Real too_high = 2 * static_cast<Real>(Stored{1} << (Limits::digits - 1));
    for (Index i = 0; i < count; ++i) {
      const Real whole = std::rint(from[i]);
      beyond += static_cast<int>(whole < lowest) | static_cast<int>(whole >= too_high);
      to[i] = whole >= too_high ? Limits::max() : static_cast<Stored>(std::max(lowest, whole));
    }
  } else {
    for (Index i = 0; i < count; ++i) {
      to[i] = static_cast<Stored>(from[i]);
      beyond += std::abs(to[i]) > Limits::max() ? 1 : 0;
    }
  }
  return beyond;
}

}  // namespace

Metadata OutputDescription::own_metadata() const {
  if (!spectrum) return metadata;
  Metadata own{.axes = metadata.axes};
  for (const int axis : spectrum->axes) own.axes[axis] = {};
  return own;
}

Index OutputArray::writer_bytes(Type type) const {
  return description_.number == number_of(type) && &stored() == this
             ? 0
             : 2 * block_bytes(description_.shape, description_.number.size);
}

std::vector<Index> OutputArray::create_together(const OutputArrays& arrays, const File& file,
                                                const std::filesystem::path& folder) const {
  if (arrays.size() == 1) return {create(file, folder)};
  throw InvalidArgument(
      fmt::format("{} can hold only one array; give each output its own file", description_.path.string()));
}

std::unique_ptr<OutputStore> OutputArray::open(const OutputSite& site, std::unique_ptr<Store> blocks,
                                               int writers) const {
  return std::make_unique<OutputStore>(*this, site, std::move(blocks), writers);
}

class OutputStore::Written : public StoredArray {
 public:
  explicit Written(const OutputStore& store) : store_(store) {
    file = store.description_.path;
    shape = store.description_.shape;
    number = store.description_.number;
  }
  Access access() const override { return store_.access(*this); }

 private:
  const OutputStore& store_;
};

OutputStore::OutputStore(const OutputArray& array, OutputSite site, std::unique_ptr<Store> blocks,
                         int writers, std::vector<int> order)
    : array_(array),
      description_(array.description()),
      site_(std::move(site)),
      blocks_(std::move(blocks)),
      threads_(writers),
      order_(std::ranges::is_sorted(order) ? std::vector<int>() : std::move(order)),
      buffers_(writers, [this] {
        return std::make_unique<std::vector<std::byte>>(
            block_bytes(description_.shape, description_.number.size));
      }) {}

View OutputStore::encoded_view(std::byte* data, const Box& box) const {
  return {.data = data, .box = box, .strides = dense_strides(box.shape(), description_.number.size)};
}

std::optional<Rounding> OutputStore::rounding() {
  const std::optional<Type> integers = short_integers(description_.number.scalar);
  return integers ? std::optional(Rounding{*integers, &misfits_}) : std::nullopt;
}

void OutputStore::encode(const View& from, const View& to) {
  if (is_integer(from.type)) return copy(from, {to.data, from.type, to.box, to.strides});
  const NumberFormat& number = description_.number;
  const LoopNest nest(from.box.shape(), from.strides, to.strides);
  const bool has_rows =
      nest.loops[0].from_stride == size_of(from.type) && nest.loops[0].to_stride == number.size;
  const Index count = (has_rows ? nest.loops[0].count : 1) * (number.complex ? 2 : 1);
  Index beyond = 0;
  with_precision(from.type, [&]<class Real>(Real) {
    with_scalar(number.scalar, [&]<class Stored>(Stored) {
      if constexpr (std::is_arithmetic_v<Stored> && sizeof(Stored) <= 8) {
        nest.for_each_outside(has_rows ? 1 : 0, [&](Index from_offset, Index to_offset) {
          beyond += encode_row(reinterpret_cast<const Real*>(from.data + from_offset), count,
                               reinterpret_cast<Stored*>(to.data + to_offset));
        });
      }
    });
  });
  misfits_.clipped += beyond;
  if (beyond == 0 || is_integer(number.scalar)) return;
  throw InvalidArgument(
      fmt::format("the result is too large for the {} of {}; scale the input down, or write double precision",
                  number.name(), description_.path.string()));
}

void OutputStore::write(const Pieces& pieces) {
  const Index size = description_.number.size;
  if (!pieces.empty() && order_.empty() && description_.number == number_of(pieces[0].type))
    return blocks_->write(pieces);
  for (const View& given : pieces) {
    const View piece = in_stored_order(given);
    const Tiling parts(piece.box, run_shape(piece.box.shape(), block_bytes(description_.shape, size) / size));
    threads_.for_each(parts.count(), [&](Index i) {
      buffers_.with_one([&](std::vector<std::byte>& buffer) {
        const View encoded = encoded_view(buffer.data(), parts[i]);
        encode(piece.part(encoded.box), encoded);
        blocks_->write({encoded});
      });
    });
  }
}

Pieces OutputStore::read(const View& buffer) {
  if (order_.empty()) return read_stored(buffer);
  std::vector<int> back(order_.size());
  for (int i = 0; i < std::ssize(order_); ++i) back[order_[i]] = i;
  Pieces pieces = read_stored(dense_view(buffer.data, buffer.type, in_stored_order(buffer).box));
  for (View& piece : pieces) piece = permuted(piece, back);
  return pieces;
}

Pieces OutputStore::read_stored(const View& buffer) {
  if (!array_.is_folder() && description_.number == number_of(buffer.type)) return blocks_->read(buffer);
  std::call_once(opened_, [&] {
    std::vector<std::string> no_warnings;
    const Shape& shape = description_.shape;
    written_ = make_input_array(
        std::make_shared<Written>(*this),
        {.region = box_of(shape), .shape = shape, .type = buffer.type, .missing = NAN, .only_planning = true},
        no_warnings);
    source_ = written_->open(threads_.threads());
  });
  return source_->read(buffer);
}

void refuse_spectrum_in(const OutputDescription& output, const char* format) {
  if (!output.spectrum) return;
  throw InvalidArgument(fmt::format(
      "cannot write a spectrum to {}: {} cannot record what its inverse needs; end the name in .h5 or .zarr",
      output.path.string(), format));
}

}  // namespace bigfft::detail::formats
