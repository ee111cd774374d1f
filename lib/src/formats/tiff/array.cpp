#include "formats/tiff/array.hpp"

#include <fmt/format.h>
#include <utility>

#include <bigfft/errors.hpp>

#include "formats/bytes.hpp"

namespace bigfft::detail::formats::tiff {
namespace {

/// For the tables of a codec, and the directory of a page.
constexpr Index library_bytes = 128 * KiB;

Index pixel_bytes(const Image& image) { return image.number.size * (image.separate ? 1 : image.samples); }

Index block_bytes_of(const Page& page) {
  return page.block_height * page.block_width * pixel_bytes(page.image);
}

bool has_blocks_of(const Page& a, const Page& b) {
  return a.block_height == b.block_height && a.block_width == b.block_width;
}

/// Gives each sample of rows of packed bits 1 or 2 whole bytes, in place.
void widen(std::byte* values, Index rows, Index row_samples, int bits) {
  const Index packed_row = ceil_div(row_samples * bits, 8);
  for (Index i = rows * row_samples; i-- > 0;) {
    const Index first = i / row_samples * packed_row * 8 + i % row_samples * bits;
    std::uint16_t value = 0;
    for (Index bit = first; bit < first + bits; ++bit)
      value = value << 1 | (std::to_integer<int>(values[bit / 8]) >> (7 - bit % 8) & 1);
    if (bits > 8) {
      std::memcpy(values + 2 * i, &value, 2);
    } else {
      values[i] = static_cast<std::byte>(value);
    }
  }
}

}  // namespace

/// Unpacks strips or tiles. A box that spans several is put together in a buffer for a whole plane.
class PageArray::BlockReader : public Reader {
 public:
  BlockReader(const PageArray& array, Index block_bytes, Index plane_bytes)
      : array_(array), block_(make_bytes(block_bytes)), plane_(make_bytes(plane_bytes)) {}

  RawBox fetch(const Box& box, std::byte* /*landing*/) override {
    const PageAxes& axes = array_.axes_;
    Index number = 0;
    for (int axis = 0; axis < axes.outer; ++axis) number = number * array_.shape[axis] + box.begin[axis];
    const Page& page = array_.series_.pages[number];
    const auto begin = [&](int axis) { return axis < 0 ? 0 : box.begin[axis]; };
    const auto end = [&](int axis) { return axis < 0 ? 1 : box.end[axis]; };
    const Box wanted{{begin(axes.y), begin(axes.x)}, {end(axes.y), end(axes.x)}};
    const Index plane = page.image.separate ? begin(axes.sample) : 0;
    const Index pixel = pixel_bytes(page.image);
    const auto raw = [&](const std::byte* values, Index width) {
      RawBox result{values + (begin(axes.sample) - plane) * array_.number.size, Shape(box.begin.size(), 0)};
      if (axes.y >= 0) result.strides[axes.y] = width * pixel;
      if (axes.x >= 0) result.strides[axes.x] = pixel;
      if (axes.sample >= 0) result.strides[axes.sample] = array_.number.size;
      return result;
    };

    const Shape first{wanted.begin[0] - wanted.begin[0] % page.block_height,
                      wanted.begin[1] - wanted.begin[1] % page.block_width};
    const Tiling blocks({first, wanted.end}, {page.block_height, page.block_width});
    for (Index i = 0; i < blocks.count(); ++i) {
      const Box block = blocks[i];
      load(page, plane, block.begin[0], block.begin[1]);
      const Box part = intersect(block, wanted);
      const auto within = [&](const Box& outer, Index width, Index row) {
        return ((row - outer.begin[0]) * width + part.begin[1] - outer.begin[1]) * pixel;
      };
      if (blocks.count() == 1)
        return raw(block_.get() + within(block, page.block_width, part.begin[0]), page.block_width);
      for (Index row = part.begin[0]; row < part.end[0]; ++row) {
        std::memcpy(plane_.get() + within(wanted, wanted.extent(1), row),
                    block_.get() + within(block, page.block_width, row), part.extent(1) * pixel);
      }
    }
    return raw(plane_.get(), wanted.extent(1));
  }

 private:
  void turn_to(const Page& page) {
    if (page_ == &page) return;
    page_ = nullptr;
    held_ = -1;
    const std::string& path = array_.files_[page.file];
    if (!file_ || file_->path() != path) file_.emplace(path);
    TIFF* tiff = **file_;
    if (TIFFCurrentDirOffset(tiff) != page.directory && TIFFSetSubDirectory(tiff, page.directory) == 0)
      file_->refuse("a page");
    std::uint16_t compression = 0;
    TIFFGetField(tiff, TIFFTAG_COMPRESSION, &compression);
    if (compression == COMPRESSION_JPEG) TIFFSetField(tiff, TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB);
    TIFFGetFieldDefaulted(tiff, TIFFTAG_BITSPERSAMPLE, &bits_);
    page_ = &page;
  }

  void load(const Page& page, Index plane, Index y, Index x) {
    errno = 0;
    turn_to(page);
    TIFF* tiff = **file_;
    const bool tiled = TIFFIsTiled(tiff) != 0;
    const std::uint32_t block =
        tiled ? TIFFComputeTile(tiff, x, y, 0, plane) : TIFFComputeStrip(tiff, y, plane);
    if (std::exchange(held_, -1) != block) {
      const Index rows = tiled ? page.block_height : std::min(page.block_height, page.image.height - y);
      const Index row_samples = page.block_width * pixel_bytes(page.image) / array_.number.size;
      const Index bytes = std::min(block_bytes_of(page), rows * ceil_div(row_samples * bits_, 8));
      if (TIFFGetStrileOffset(tiff, block) == 0) {
        repeat(stored_bytes(array_.number, array_.no_data_.value_or(0)), block_.get(), block_bytes_of(page));
      } else if ((tiled ? TIFFReadEncodedTile : TIFFReadEncodedStrip)(tiff, block, block_.get(), bytes) !=
                 bytes) {
        file_->refuse(fmt::format("the {} at row {} of image {}", tiled ? "tile" : "strip", y,
                                  &page - array_.series_.pages.data()));
      } else if (bits_ % 8 != 0) {
        widen(block_.get(), rows, row_samples, bits_);
      }
    }
    held_ = block;
  }

  const PageArray& array_;
  Bytes block_;
  Bytes plane_;
  std::optional<Handle> file_;
  const Page* page_ = nullptr;
  std::uint16_t bits_ = 0;
  Index held_ = -1;  ///< The block of that page in `block_`.
};

PageArray::PageArray(const std::filesystem::path& path, Series series, std::vector<std::string> files,
                     const Contents& tags)
    : series_(std::move(series)), files_(std::move(files)), geo_(tags.geo), no_data_(tags.no_data) {
  file = path;
  shape = series_.shape;
  const Page& first = series_.pages[0];
  for (const Page& page : series_.pages) {
    is_plain_ &= page.offset && page.byte_swapped == first.byte_swapped;
    if (page.image == first.image) continue;
    throw InvalidArgument(fmt::format("the slices of {} differ: {} has one of {}, but the first is {}",
                                      path.string(), files_[page.file], page.image.text(),
                                      first.image.text()));
  }
  number = first.image.number;
  number.byte_swapped = is_plain_ && first.byte_swapped;
  axes_ = find_page_axes(shape, first.image).value();
}

Access PageArray::block_access() const {
  const Page& first = series_.pages[0];
  bool uniform = true;
  Page largest = first;
  Index packed = 0;
  for (const Page& page : series_.pages) {
    if (page.directory == 0)
      throw InvalidArgument(
          fmt::format("{} is stored unlike the other slices of {}", files_[page.file], label()));
    uniform &= has_blocks_of(page, first);
    if (block_bytes_of(page) > block_bytes_of(largest)) largest = page;
    packed = std::max(packed, page.largest_packed_block);
  }
  Shape cell(shape.size(), 1);
  if (axes_.y >= 0) cell[axes_.y] = uniform ? first.block_height : first.image.height;
  if (axes_.x >= 0) cell[axes_.x] = uniform ? first.block_width : first.image.width;
  if (axes_.sample >= 0 && !first.image.separate) cell[axes_.sample] = first.image.samples;
  const Index block = block_bytes_of(largest);
  const Index plane = uniform ? 0 : product(cell) * number.size;
  return {.cell = [cell](const Shape&) { return Shape(cell); },
          .grain = cell,
          .reader_bytes = block + plane + packed + library_bytes,
          .make_reader = [this, block, plane] { return std::make_unique<BlockReader>(*this, block, plane); },
          .packed_chunk = {largest.block_height, largest.block_width}};
}

Access PageArray::access() const {
  const auto locate = [this](Index number) {
    const Page& page = series_.pages[number];
    return Location{&files_[page.file], *page.offset};
  };
  Access access = is_plain_ ? layered_access(*this, axes_.outer, locate) : block_access();
  access.files.clear();
  for (const std::string& path : files_) access.files.push_back(std::filesystem::weakly_canonical(path));
  return access;
}

Metadata PageArray::metadata() const {
  Metadata metadata{.axes = series_.axes,
                    .geo = geo_,
                    .packed_pages = std::ranges::any_of(series_.pages, &Page::packed_without_loss)};
  constexpr int user_defined = 32767;
  const int code = geo_ ? geo_->key(geo_->key(1024) == 2 ? 2048 : 3072) : 0;
  if (code != 0 && code != user_defined)
    metadata.grid_mapping["spatial_ref"] = {.texts = {fmt::format("EPSG:{}", code)}};
  return metadata;
}

Packing PageArray::packing(std::vector<std::string>& warnings) const {
  warnings.insert(warnings.end(), remarks.begin(), remarks.end());
  Packing packing{number.scalar};
  if (no_data_) packing.add_mark(number, *no_data_, "its GDAL_NODATA");
  return packing;
}

}  // namespace bigfft::detail::formats::tiff
