#include "formats/tiff/blocks.hpp"

#include <fmt/format.h>

#include <utility>

namespace bigfft::detail::formats::tiff {
namespace {

/// For the tables of a codec, and the directory of a page.
constexpr Index library_bytes = 128 * KiB;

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

Index BlockCache::bytes_besides_block(const Page& page) { return page.largest_packed_block + library_bytes; }

void BlockCache::for_each(const Page& page, Index plane, const Box& area,
                          const std::function<void(const Box&, const std::byte*)>& body) {
  const Shape first{area.begin[0] - area.begin[0] % page.block_height,
                    area.begin[1] - area.begin[1] % page.block_width};
  const Tiling blocks({first, area.end}, {page.block_height, page.block_width});
  for (Index i = 0; i < blocks.count(); ++i) {
    const Box block = blocks[i], part = intersect(block, area);
    load(page, plane, block.begin[0], block.begin[1]);
    const Index pixel = (part.begin[0] - block.begin[0]) * page.block_width + part.begin[1] - block.begin[1];
    body(part, block_.get() + pixel * page.image.pixel_bytes());
  }
}

void BlockCache::turn_to(const Page& page) {
  if (page_ == &page) return;
  page_ = nullptr;
  held_ = -1;
  if (!file_ || file_->path() != *page.file) file_.emplace(*page.file);
  file_->turn_to(page.directory);
  if (field_of<std::uint16_t>(*file_, TIFFTAG_COMPRESSION) == COMPRESSION_JPEG)
    TIFFSetField(**file_, TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB);
  bits_ = field_of<std::uint16_t>(*file_, TIFFTAG_BITSPERSAMPLE, 1);
  page_ = &page;
}

void BlockCache::load(const Page& page, Index plane, Index y, Index x) {
  errno = 0;
  turn_to(page);
  TIFF* tiff = **file_;
  const bool tiled = TIFFIsTiled(tiff) != 0;
  const std::uint32_t block =
      tiled ? TIFFComputeTile(tiff, x, y, 0, plane) : TIFFComputeStrip(tiff, y, plane);
  if (std::exchange(held_, -1) != block) {
    const NumberFormat& number = page.image.number;
    const Index rows = tiled ? page.block_height : std::min(page.block_height, page.image.height - y);
    const Index row_samples = page.block_width * page.image.pixel_bytes() / number.size;
    const Index bytes = std::min(page.block_bytes(), rows * ceil_div(row_samples * bits_, 8));
    if (TIFFGetStrileOffset(tiff, block) == 0) {
      static const Band plain;
      const Band& band = page.calibration ? page.calibration->band(plane) : plain;
      const bool is_nan = band.blank_is_nan && !is_integer(number.scalar);
      repeat(stored_bytes(number, is_nan ? NAN : band.no_data.value_or(0)), block_.get(), page.block_bytes());
    } else if ((tiled ? TIFFReadEncodedTile : TIFFReadEncodedStrip)(tiff, block, block_.get(), bytes) !=
                   bytes ||
               file_->has_fault()) {
      page_ = nullptr;
      file_->refuse(fmt::format("the {} at row {} of the page at byte {}", tiled ? "tile" : "strip", y,
                                page.directory));
    } else if (bits_ % 8 != 0) {
      widen(block_.get(), rows, row_samples, bits_);
    }
  }
  held_ = block;
}

}  // namespace bigfft::detail::formats::tiff
