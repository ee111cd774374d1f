#include <limits>

#include <bigfft/errors.hpp>

#include "formats/decoder.hpp"
#include "formats/tiff/array.hpp"
#include "formats/tiff/blocks.hpp"

namespace bigfft::detail::formats::tiff {
namespace {

constexpr double hole = std::numeric_limits<double>::lowest();

/// Turns stored numbers into values in double precision, with `hole` for those that are missing.
class CalibratingReader : public Reader {
 public:
  CalibratingReader(const PageArray& array, std::unique_ptr<Reader> stored, Index cell_bytes,
                    Index mask_bytes)
      : array_(array),
        type_(array.number.complex ? Type::complex128 : Type::float64),
        stored_(std::move(stored)),
        values_(make_bytes(cell_bytes)),
        masks_(mask_bytes) {}

  RawBox fetch(const Box& box, std::byte* /*landing*/) override {
    const PageAxes& axes = array_.page_axes();
    const Page& page = array_.page_at(box);
    const RawBox stored = stored_->fetch(box, nullptr);
    const Shape strides = dense_strides(box.shape(), size_of(type_));
    const Box area = axes.area_of(box), samples = axes.samples_of(box);
    const auto along = [](const Shape& all, int axis) { return axis < 0 ? 0 : all[axis]; };
    for (Index i = 0; i < samples.extent(0); ++i) {
      const Index sample = samples.begin[0] + i;
      const std::byte* from = stored.data + i * along(stored.strides, axes.sample);
      const Target to{values_.get() + i * along(strides, axes.sample), along(strides, axes.y),
                      along(strides, axes.x)};
      const Decoder decoder(array_.number, page.calibration->band(sample).packing(array_.number), type_,
                            hole);
      for (Index row = 0; row < area.extent(0); ++row) {
        if (decoder.decode({from + row * along(stored.strides, axes.y), along(stored.strides, axes.x),
                            to.first + row * to.down, to.across, area.extent(1)}))
          throw InvalidArgument(*page.file + " has a scale that takes its values beyond double precision");
      }
      if (page.mask) apply_mask(*page.mask, sample, area, to);
    }
    return {values_.get(), strides};
  }

 private:
  /// The values of one sample, with strides in bytes.
  struct Target {
    std::byte* first;
    Index down;
    Index across;
  };

  void apply_mask(const Page& mask, Index sample, const Box& area, const Target& to) {
    const Image& image = mask.image;
    const bool is_alpha = mask.alpha != EXTRASAMPLE_UNSPECIFIED;
    const Index chosen = is_alpha || image.samples == 1 ? image.samples - 1 : sample;
    if (is_alpha && sample == chosen) return;
    const Index size = image.number.size, pixel = image.pixel_bytes();
    constexpr std::array<double, 2> missing{hole, 0};
    masks_.for_each(mask, image.separate ? chosen : 0, area, [&](const Box& part, const std::byte* flags) {
      for (Index y = part.begin[0]; y < part.end[0]; ++y) {
        const std::byte* flag =
            flags + (y - part.begin[0]) * mask.block_width * pixel + (image.separate ? 0 : chosen * size);
        for (Index x = part.begin[1]; x < part.end[1]; ++x, flag += pixel) {
          if (std::count(flag, flag + size, std::byte{0}) < size) continue;
          std::memcpy(to.first + (y - area.begin[0]) * to.down + (x - area.begin[1]) * to.across,
                      missing.data(), size_of(type_));
        }
      }
    });
  }

  const PageArray& array_;
  Type type_;
  std::unique_ptr<Reader> stored_;
  Bytes values_;
  BlockCache masks_;
};

class CalibratedArray : public StoredArray {
 public:
  explicit CalibratedArray(std::shared_ptr<const PageArray> stored) : stored_(std::move(stored)) {
    file = stored_->file;
    name = stored_->name;
    shape = stored_->shape;
    // It keeps the stored type's name and precision. The packing says that doubles are fetched.
    number = stored_->number;
    number.size = number.complex ? 16 : 8;
    number.byte_swapped = false;
  }

  Access access() const override {
    Access access = stored_->access();
    Index mask_block = 0, unpacking = 0;
    for (const Page& page : stored_->pages()) {
      if (!page.mask) continue;
      mask_block = std::max(mask_block, page.mask->block_bytes());
      unpacking = std::max(unpacking, BlockCache::bytes_besides_block(*page.mask));
    }
    const Index cell_bytes = saturated_size(access.cell(shape), number.size);
    access.reader_bytes += cell_bytes + mask_block + unpacking;
    access.make_reader = [this, make_stored = access.make_reader, cell_bytes, mask_block] {
      return std::make_unique<CalibratingReader>(*stored_, make_stored(), cell_bytes, mask_block);
    };
    return access;
  }

  Packing packing(std::vector<std::string>& warnings) const override {
    warnings.insert(warnings.end(), stored_->remarks.begin(), stored_->remarks.end());
    return {.scalar = Scalar::f64, .marks = {{hole, "missing (masked, NaN or its GDAL_NODATA)"}}};
  }

  Metadata metadata() const override { return stored_->metadata(); }

 private:
  std::shared_ptr<const PageArray> stored_;
};

}  // namespace

std::shared_ptr<const StoredArray> calibrated(std::shared_ptr<const PageArray> array) {
  const Band& first = array->pages()[0].calibration->band(0);
  const Calibration* checked = nullptr;
  for (const Page& page : array->pages()) {
    const bool is_known = std::exchange(checked, page.calibration.get()) == page.calibration.get();
    if (page.mask || !(is_known || page.calibration->is_all(first, page.image.samples)))
      return std::make_shared<CalibratedArray>(std::move(array));
  }
  return array;
}

}  // namespace bigfft::detail::formats::tiff
