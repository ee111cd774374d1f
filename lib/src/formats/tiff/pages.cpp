#include "formats/tiff/pages.hpp"

#include <fmt/format.h>

#include <bigfft/errors.hpp>

#include "support/text.hpp"

namespace bigfft::detail::formats::tiff {
namespace {

/// libtiff drops a tag that is malformed or repeated, and carries on with a default that gives other values.
void check_no_tag_was_dropped(const Handle& file, const TagTable& tags) {
  const auto check = [&](std::uint16_t id) {
    const Tag* first = tags.find(id);
    if (first == nullptr) return;
    // libtiff counts both resolutions as there if one is.
    const bool is_resolution = id == TIFFTAG_XRESOLUTION || id == TIFFTAG_YRESOLUTION;
    if (!tags.file().holds(first->offset, first->bytes) ||
        (is_resolution && (first->count != 1 || first->bytes < 2)))
      tags.refuse(id);
    const auto stored = [&](const Tag& tag) { return tags.file().bytes(tag.offset, tag.bytes); };
    // tifffile writes its own description after the user's.
    for (const Tag& tag : tags.tags()) {
      if (tag.id == id && &tag != first && id != TIFFTAG_IMAGEDESCRIPTION && stored(tag) != stored(*first))
        tags.refuse(id);
    }
    std::array<std::uint64_t, 3> room{};
    if (TIFFGetField(*file, id, room.data(), &room[1], &room[2]) != 0) return;
    // Sloppy writers put 0, or nothing, where they mean the default.
    const bool means_default = id == TIFFTAG_IMAGEDESCRIPTION || id == TIFFTAG_EXTRASAMPLES
                                   ? first->count == 0
                                   : tags.integer(id, 0) == (id == TIFFTAG_PREDICTOR ? PREDICTOR_NONE : 0);
    if (!means_default) tags.refuse(id);
  };
  for (const std::uint16_t id :
       {TIFFTAG_IMAGEWIDTH, TIFFTAG_IMAGELENGTH, TIFFTAG_BITSPERSAMPLE, TIFFTAG_COMPRESSION,
        TIFFTAG_PHOTOMETRIC, TIFFTAG_FILLORDER, TIFFTAG_IMAGEDESCRIPTION, TIFFTAG_SAMPLESPERPIXEL,
        TIFFTAG_ROWSPERSTRIP, TIFFTAG_XRESOLUTION, TIFFTAG_YRESOLUTION, TIFFTAG_PLANARCONFIG,
        TIFFTAG_RESOLUTIONUNIT, TIFFTAG_TILEWIDTH, TIFFTAG_TILELENGTH, TIFFTAG_EXTRASAMPLES,
        TIFFTAG_SAMPLEFORMAT, TIFFTAG_IMAGEDEPTH})
    check(id);
  const auto compression = field_of<std::uint16_t>(file, TIFFTAG_COMPRESSION, COMPRESSION_NONE);
  if (compression == COMPRESSION_CCITTFAX3) check(TIFFTAG_GROUP3OPTIONS);
  if (compression != COMPRESSION_NONE)
    check(compression == COMPRESSION_JPEG ? TIFFTAG_JPEGTABLES : TIFFTAG_PREDICTOR);
  // Without its colours, libtiff calls a palette grey.
  if (tags.integer(TIFFTAG_PHOTOMETRIC, 0) == PHOTOMETRIC_PALETTE) check(TIFFTAG_COLORMAP);
}

NumberFormat number_in(const Handle& file) {
  const int bits = field_of<std::uint16_t>(file, TIFFTAG_BITSPERSAMPLE, 1);
  const int format = field_of<std::uint16_t>(file, TIFFTAG_SAMPLEFORMAT, SAMPLEFORMAT_UINT);
  const bool is_unsigned = format == SAMPLEFORMAT_UINT || format == SAMPLEFORMAT_VOID;
  const bool complex = format == SAMPLEFORMAT_COMPLEXINT || format == SAMPLEFORMAT_COMPLEXIEEEFP;
  const bool is_float = format == SAMPLEFORMAT_IEEEFP || format == SAMPLEFORMAT_COMPLEXIEEEFP;
  const int part_bits = complex ? bits / 2 : bits;
  std::optional<NumberFormat> part;
  if (is_unsigned && bits > 0 && bits < 16) {
    part = number_of(bits == 1 ? 'b' : 'u', ceil_div(bits, 8));
  } else if (part_bits % 8 == 0 && part_bits <= 64) {
    part = number_of(is_float ? 'f' : is_unsigned ? 'u' : 'i', part_bits / 8);
  }
  if (part) return complex ? number_of(part->scalar, true) : *part;
  throw InvalidArgument(
      fmt::format("{} has samples of {} bits in TIFF's format {}, which bigfft does not read", file.path(),
                  bits, format));
}

void check_is_readable(const Handle& file, std::uint16_t compression) {
  const auto refuse = [&](const std::string& what) {
    throw InvalidArgument(
        fmt::format("{} has {}, which bigfft does not read; save it with deflate, or with no compression",
                    file.path(), what));
  };
  if (TIFFIsCODECConfigured(compression) == 0) refuse(fmt::format("TIFF's compression {}", compression));
  if (field_of<std::uint32_t>(file, TIFFTAG_IMAGEDEPTH, 1) > 1) refuse("pages with a depth");
  if (field_of<std::uint16_t>(file, TIFFTAG_PHOTOMETRIC) != PHOTOMETRIC_YCBCR ||
      compression == COMPRESSION_JPEG)
    return;
  std::uint16_t across = 1, down = 1;
  TIFFGetFieldDefaulted(*file, TIFFTAG_YCBCRSUBSAMPLING, &across, &down);
  if (across != 1 || down != 1) refuse("subsampled colours");
}

/// Checks that the blocks lie where values can, and finds out whether they are one plain run.
void inspect_blocks(const Handle& file, const TagTable& tags, const DirectoryMap& directories, bool plain,
                    Page& page) {
  const auto refuse = [&](const char* fault) {
    refuse_damaged(file.path(), fmt::format("{}, in the page at byte {}", fault, page.directory));
  };
  const Image& image = page.image;
  const Index down = ceil_div(image.height, page.block_height);
  const Index blocks = TIFFIsTiled(*file) != 0 ? TIFFNumberOfTiles(*file) : TIFFNumberOfStrips(*file);
  const bool lists_tiles = tags.find(TIFFTAG_TILEOFFSETS) != nullptr;
  const Tag* offsets = tags.find(lists_tiles ? TIFFTAG_TILEOFFSETS : TIFFTAG_STRIPOFFSETS);
  if (blocks == 0 || offsets == nullptr || offsets->count < blocks ||
      !tags.file().holds(offsets->offset, offsets->bytes))
    refuse("it does not say where all its values lie");
  const Index row_bytes = image.width * image.pixel_bytes();
  const auto first = static_cast<Index>(TIFFGetStrileOffset(*file, 0));
  Index end = first;
  bool is_run = plain;
  for (Index block = 0; block < blocks; ++block) {
    const auto offset = static_cast<Index>(TIFFGetStrileOffset(*file, block));
    auto bytes = static_cast<Index>(TIFFGetStrileByteCount(*file, block));
    // GDAL leaves out blocks that hold no data. For a lone strip, libtiff then guesses a size.
    if (offset == 0 && blocks == 1)
      bytes = tags.integer(lists_tiles ? TIFFTAG_TILEBYTECOUNTS : TIFFTAG_STRIPBYTECOUNTS, 1);
    if (plain && offset != 0)
      bytes = std::min(page.block_height, image.height - block % down * page.block_height) * row_bytes;
    if (!tags.file().holds(offset, bytes) || (offset != 0 && bytes == 0)) refuse("its values end early");
    // A codec stops where its block does, whatever size is listed.
    if (bytes > 0 && directories.overlaps(offset, plain ? bytes : 1))
      refuse("a strip or tile points into the header or a directory");
    is_run &= offset == end && offset != 0;
    end = offset + bytes;
    page.largest_packed_block = std::max(page.largest_packed_block, bytes);
  }
  if (is_run) page.offset = first;
}

bool packs_without_loss(int compression) {
  constexpr std::array codecs{COMPRESSION_ADOBE_DEFLATE, COMPRESSION_DEFLATE,   COMPRESSION_LZW,
                              COMPRESSION_PACKBITS,      COMPRESSION_LZMA,      COMPRESSION_ZSTD,
                              COMPRESSION_CCITTRLE,      COMPRESSION_CCITTFAX3, COMPRESSION_CCITTFAX4};
  return std::ranges::count(codecs, compression) != 0;
}

std::uint16_t kind_of_last_sample(const Handle& file) {
  std::uint16_t count = 0;
  const std::uint16_t* kinds = nullptr;
  TIFFGetField(*file, TIFFTAG_EXTRASAMPLES, &count, &kinds);
  return count == 0 ? EXTRASAMPLE_UNSPECIFIED : kinds[count - 1];
}

}  // namespace

Shape Image::shape() const {
  if (samples == 1) return {height, width};
  return separate ? Shape{samples, height, width} : Shape{height, width, samples};
}

Index Image::bytes() const { return height * width * samples * number.size; }

std::string Image::text() const { return fmt::format("{} {}", shape_text(shape()), number.name()); }

Page read_page(const Handle& file, const TagTable& tags, const DirectoryMap& directories) {
  const auto compression = field_of<std::uint16_t>(file, TIFFTAG_COMPRESSION, COMPRESSION_NONE);
  check_is_readable(file, compression);
  check_no_tag_was_dropped(file, tags);
  Image image{field_of<std::uint32_t>(file, TIFFTAG_IMAGELENGTH),
              field_of<std::uint32_t>(file, TIFFTAG_IMAGEWIDTH),
              field_of<std::uint16_t>(file, TIFFTAG_SAMPLESPERPIXEL, 1)};
  image.separate =
      image.samples > 1 && field_of<std::uint16_t>(file, TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE;
  image.number = number_in(file);
  check_shape(image.shape(), ("image in " + file.path()).c_str());
  const bool tiled = TIFFIsTiled(*file) != 0;
  const auto colours = field_of<std::uint16_t>(file, TIFFTAG_PHOTOMETRIC);
  Page page{.image = image,
            .directory = tags.begin(),
            .block_height =
                tiled ? field_of<std::uint32_t>(file, TIFFTAG_TILELENGTH)
                      : std::min<Index>(image.height,
                                        field_of<std::uint32_t>(file, TIFFTAG_ROWSPERSTRIP, UINT32_MAX)),
            .block_width = tiled ? field_of<std::uint32_t>(file, TIFFTAG_TILEWIDTH) : image.width,
            .byte_swapped = TIFFIsByteSwapped(*file) != 0 && image.number.stored_bits > 8,
            .packed_without_loss = packs_without_loss(compression),
            .is_rgb = colours == PHOTOMETRIC_RGB ||
                      (colours == PHOTOMETRIC_YCBCR && compression == COMPRESSION_JPEG),
            .alpha = kind_of_last_sample(file)};
  check_shape({page.block_height, page.block_width, image.samples}, ("tile in " + file.path()).c_str());
  const bool plain = !tiled && compression == COMPRESSION_NONE &&
                     field_of<std::uint16_t>(file, TIFFTAG_BITSPERSAMPLE, 1) % 8 == 0 &&
                     field_of<std::uint16_t>(file, TIFFTAG_FILLORDER) != FILLORDER_LSB2MSB;
  inspect_blocks(file, tags, directories, plain, page);
  return page;
}

}  // namespace bigfft::detail::formats::tiff
