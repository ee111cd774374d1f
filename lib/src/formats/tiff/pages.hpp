#pragma once

#include "formats/stored_array.hpp"
#include "formats/tiff/calibration.hpp"
#include "formats/tiff/handle.hpp"
#include "formats/tiff/tag_table.hpp"

// One image of a file: its shape, and where its values lie.
namespace bigfft::detail::formats::tiff {

/// What the pages of one array have in common.
struct Image {
  Index height = 0;
  Index width = 0;
  Index samples = 1;
  bool separate = false;  ///< Each sample has a plane of its own.
  NumberFormat number{};  ///< In the machine's byte order.

  /// With an axis for the samples if there are several.
  Shape shape() const;
  Index bytes() const;
  /// From one pixel of a strip or a tile to the next.
  Index pixel_bytes() const { return number.size * (separate ? 1 : samples); }
  std::string text() const;
  bool operator==(const Image&) const = default;
};

struct Page {
  Image image{};
  std::shared_ptr<const std::string> file{};
  Index directory = 0;  ///< Its offset. 0 if the page only follows the values of another.
  /// Of a strip or a tile, each of which is packed on its own.
  Index block_height = 0;
  Index block_width = 0;
  Index largest_packed_block = 0;
  /// Where the values start, if they are one plain run.
  std::optional<Index> offset{};
  bool byte_swapped = false;  ///< In that run.
  bool packed_without_loss = false;
  bool is_rgb = false;
  std::uint16_t alpha = EXTRASAMPLE_UNSPECIFIED;  ///< The kind of its last sample.

  std::shared_ptr<const Calibration> calibration{};
  /// Is 0 where this page has no values. It has one sample, one for each of this page's, or alpha as its
  /// last.
  std::shared_ptr<const Page> mask{};

  Index block_bytes() const { return block_height * block_width * image.pixel_bytes(); }
};

/// The handle's current page, whose tags are `tags`, with no file, calibration or mask yet. Refuses one that
/// is damaged or cut short, or that libtiff cannot unpack.
Page read_page(const Handle& file, const TagTable& tags, const DirectoryMap& directories);

template <class Value>
Value field_of(const Handle& file, std::uint32_t id, Value absent = {}) {
  TIFFGetField(*file, id, &absent);
  return absent;
}

}  // namespace bigfft::detail::formats::tiff
