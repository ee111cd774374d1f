#include "formats/tiff/pages.hpp"

#include <fmt/format.h>

#include <bigfft/errors.hpp>

#include "formats/bytes.hpp"
#include "formats/tiff/tags.hpp"
#include "support/text.hpp"

namespace bigfft::detail::formats::tiff {
namespace {

constexpr Index longest_descriptions = 64 * MiB;

template <class Value>
Value tag(TIFF* tiff, std::uint32_t id, Value absent = {}) {
  TIFFGetField(tiff, id, &absent);
  return absent;
}

/// A tag that libtiff knows only if the host program has told it, and then in another way.
template <class Value>
std::vector<Value> foreign_tag(TIFF* tiff, std::uint32_t id, TIFFDataType type) {
  const TIFFField* field = TIFFFindField(tiff, id, TIFF_ANY);
  if (field == nullptr || TIFFFieldDataType(field) != type) return {};
  const Value* values = nullptr;
  std::uint32_t count = 0;
  std::uint16_t short_count = 0;
  if (TIFFFieldPassCount(field) == 0) {
    if (type == TIFF_ASCII && TIFFGetField(tiff, id, &values) != 0)
      count = std::strlen(reinterpret_cast<const char*>(values));
  } else if (TIFFFieldReadCount(field) == TIFF_VARIABLE2) {
    TIFFGetField(tiff, id, &count, &values);
  } else {
    TIFFGetField(tiff, id, &short_count, &values);
  }
  return values == nullptr ? std::vector<Value>() : std::vector<Value>(values, values + count + short_count);
}

std::string foreign_text(TIFF* tiff, std::uint32_t id) {
  const std::vector<char> letters = foreign_tag<char>(tiff, id, TIFF_ASCII);
  return {letters.begin(), std::ranges::find(letters, '\0')};
}

NumberFormat number_in(const Handle& file) {
  const int bits = tag<std::uint16_t>(*file, TIFFTAG_BITSPERSAMPLE, 1);
  const int format = tag<std::uint16_t>(*file, TIFFTAG_SAMPLEFORMAT, SAMPLEFORMAT_UINT);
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
  if (tag<std::uint32_t>(*file, TIFFTAG_IMAGEDEPTH, 1) > 1) refuse("pages with a depth");
  if (tag<std::uint16_t>(*file, TIFFTAG_PHOTOMETRIC) != PHOTOMETRIC_YCBCR || compression == COMPRESSION_JPEG)
    return;
  std::uint16_t across = 1, down = 1;
  TIFFGetFieldDefaulted(*file, TIFFTAG_YCBCRSUBSAMPLING, &across, &down);
  if (across != 1 || down != 1) refuse("subsampled colours");
}

/// Checks that the blocks lie in the file, and finds out whether they are one plain run.
void inspect_blocks(const Handle& file, Index file_bytes, bool plain, Page& page) {
  const Image& image = page.image;
  const Index down = ceil_div(image.height, page.block_height);
  const Index blocks = TIFFIsTiled(*file) != 0 ? TIFFNumberOfTiles(*file) : TIFFNumberOfStrips(*file);
  if (blocks == 0 || blocks > file_bytes)
    refuse_damaged(file.path(), "it lists more strips than it can hold");
  const Index row_bytes = image.bytes() / image.height / (image.separate ? image.samples : 1);
  const std::uint64_t first = TIFFGetStrileOffset(*file, 0);
  std::uint64_t end = first;
  bool is_run = plain;
  for (Index block = 0; block < blocks; ++block) {
    const std::uint64_t offset = TIFFGetStrileOffset(*file, block);
    std::uint64_t bytes = TIFFGetStrileByteCount(*file, block);
    // GDAL leaves out blocks that hold no data. For a lone strip, libtiff then guesses a size.
    if (offset == 0) bytes = 0;
    if (plain && offset != 0)
      bytes = std::min(page.block_height, image.height - block % down * page.block_height) * row_bytes;
    if (offset > static_cast<std::uint64_t>(file_bytes) || bytes > file_bytes - offset ||
        (offset != 0 && bytes == 0))
      refuse_damaged(file.path(),
                     fmt::format("its values end early, in page {}", TIFFCurrentDirectory(*file)));
    is_run &= offset == end && offset != 0;
    end += bytes;
    page.largest_packed_block = std::max(page.largest_packed_block, static_cast<Index>(bytes));
  }
  if (is_run) page.offset = first;
}

bool packs_without_loss(int compression) {
  constexpr std::array codecs{COMPRESSION_ADOBE_DEFLATE, COMPRESSION_DEFLATE,   COMPRESSION_LZW,
                              COMPRESSION_PACKBITS,      COMPRESSION_LZMA,      COMPRESSION_ZSTD,
                              COMPRESSION_CCITTRLE,      COMPRESSION_CCITTFAX3, COMPRESSION_CCITTFAX4};
  return std::ranges::count(codecs, compression) != 0;
}

Page current_page(const Handle& file, Index file_bytes) {
  const auto compression = tag<std::uint16_t>(*file, TIFFTAG_COMPRESSION, COMPRESSION_NONE);
  check_is_readable(file, compression);
  Image image{tag<std::uint32_t>(*file, TIFFTAG_IMAGELENGTH), tag<std::uint32_t>(*file, TIFFTAG_IMAGEWIDTH),
              tag<std::uint16_t>(*file, TIFFTAG_SAMPLESPERPIXEL, 1)};
  image.separate =
      image.samples > 1 && tag<std::uint16_t>(*file, TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE;
  image.number = number_in(file);
  check_shape(image.shape(), ("image in " + file.path()).c_str());
  const bool tiled = TIFFIsTiled(*file) != 0;
  Page page{
      .image = image,
      .directory = TIFFCurrentDirOffset(*file),
      .block_height =
          tiled ? tag<std::uint32_t>(*file, TIFFTAG_TILELENGTH)
                : std::min<Index>(image.height, tag<std::uint32_t>(*file, TIFFTAG_ROWSPERSTRIP, UINT32_MAX)),
      .block_width = tiled ? tag<std::uint32_t>(*file, TIFFTAG_TILEWIDTH) : image.width,
      .byte_swapped = TIFFIsByteSwapped(*file) != 0 && image.number.stored_bits > 8,
      .packed_without_loss = packs_without_loss(compression)};
  check_shape({page.block_height, page.block_width, image.samples}, ("tile in " + file.path()).c_str());
  const bool plain = !tiled && compression == COMPRESSION_NONE &&
                     tag<std::uint16_t>(*file, TIFFTAG_BITSPERSAMPLE, 1) % 8 == 0 &&
                     tag<std::uint16_t>(*file, TIFFTAG_FILLORDER) != FILLORDER_LSB2MSB;
  inspect_blocks(file, file_bytes, plain, page);
  return page;
}

/// libtiff takes a directory whose link to the next is cut off for the last one.
void check_directory_is_whole(const Handle& file, Index file_bytes) {
  const auto start = static_cast<Index>(TIFFCurrentDirOffset(*file));
  const std::endian order = TIFFIsBigEndian(*file) != 0 ? std::endian::big : std::endian::little;
  const std::string count = read_bytes(file.path(), start, 8);
  const Index bytes = TIFFIsBigTIFF(*file) != 0 ? 16 + 20 * number_at<Index>(count, 0, order)
                                                : 6 + 12 * number_at<std::uint16_t>(count, 0, order);
  if (start + bytes > file_bytes)
    refuse_damaged(file.path(), fmt::format("it ends early, in page {}", TIFFCurrentDirectory(*file)));
}

void read_first_tags(TIFF* tiff, Contents& contents) {
  contents.resolution = {tag<float>(tiff, TIFFTAG_YRESOLUTION), tag<float>(tiff, TIFFTAG_XRESOLUTION)};
  contents.resolution_unit = tag<std::uint16_t>(tiff, TIFFTAG_RESOLUTIONUNIT, RESUNIT_NONE);
  contents.no_data = to_number<double>(foreign_text(tiff, no_data_tag));
  const GeoTags geo{foreign_tag<double>(tiff, pixel_scale_tag, TIFF_DOUBLE),
                    foreign_tag<double>(tiff, tie_points_tag, TIFF_DOUBLE),
                    foreign_tag<double>(tiff, transformation_tag, TIFF_DOUBLE),
                    foreign_tag<std::uint16_t>(tiff, geo_keys_tag, TIFF_SHORT),
                    foreign_tag<double>(tiff, geo_numbers_tag, TIFF_DOUBLE),
                    foreign_text(tiff, geo_texts_tag)};
  if (!geo.pixel_scale.empty() || !geo.tie_points.empty() || !geo.transformation.empty()) contents.geo = geo;
}

/// Early versions of tifffile wrote "shape=(5,40,50)", which becomes the JSON of later ones.
std::string current_description(TIFF* tiff) {
  const std::string_view text = tag<const char*>(tiff, TIFFTAG_IMAGEDESCRIPTION, "");
  if (!text.starts_with("shape=(") || !text.ends_with(')')) return std::string(text);
  return fmt::format(R"({{"shape": [{}]}})", text.substr(7, text.size() - 8));
}

}  // namespace

Handle::Handle(std::string path) : path_(std::move(path)) {
  const auto keep = [](TIFF*, void* kept, const char*, const char* format, va_list arguments) {
    std::array<char, 256> text{};
    std::vsnprintf(text.data(), text.size(), format, arguments);
    if (kept != nullptr) *static_cast<std::string*>(kept) = text.data();
    return 1;
  };
  const std::unique_ptr<TIFFOpenOptions, void (*)(TIFFOpenOptions*)> options(TIFFOpenOptionsAlloc(),
                                                                             TIFFOpenOptionsFree);
  if (!options) throw std::bad_alloc();
  TIFFOpenOptionsSetErrorHandlerExtR(options.get(), keep, &error_);
  TIFFOpenOptionsSetWarningHandlerExtR(options.get(), keep, nullptr);
  // Not mapped, which would count as memory, and with its strips as they are.
  tiff_ = TIFFOpenExt(path_.c_str(), "rmc", options.get());
  if (tiff_ == nullptr) refuse("its first page");
}

Handle::~Handle() { TIFFClose(tiff_); }

void Handle::refuse(const std::string& what) const {
  // A read that the system failed may work next time, so it must not cost a run its checkpoint.
  if (errno == EIO || errno == ESTALE || errno == EMFILE)
    throw IoError(fmt::format("cannot read {}: {}", path_, std::generic_category().message(errno)));
  refuse_damaged(path_, fmt::format("{}: {}", what, error_.empty() ? "libtiff gives no reason" : error_));
}

Shape Image::shape() const {
  if (samples == 1) return {height, width};
  return separate ? Shape{samples, height, width} : Shape{height, width, samples};
}

Index Image::bytes() const { return height * width * samples * number.size; }

std::string Image::text() const { return fmt::format("{} {}", shape_text(shape()), number.name()); }

Contents read_contents(const std::string& path) {
  read_bytes(path, 0, 0);
  errno = 0;
  const Handle file(path);
  const auto file_bytes = static_cast<Index>(std::filesystem::file_size(path));
  Contents contents;
  Index described = 0;
  for (Index number = 1;; ++number) {
    const bool is_last = TIFFLastDirectory(*file) != 0;
    const auto kind = tag<std::uint32_t>(*file, TIFFTAG_SUBFILETYPE);
    if ((kind & (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK)) == 0 || (is_last && contents.pages.empty())) {
      if (contents.pages.empty()) read_first_tags(*file, contents);
      const std::string description = current_description(*file);
      if (contents.pages.empty() || description.starts_with('{')) {
        if ((described += std::ssize(description)) > longest_descriptions)
          throw InvalidArgument(fmt::format("{} has descriptions past the limit of 64 MiB", path));
        contents.descriptions[contents.pages.size()] = description;
      }
      contents.pages.push_back(current_page(file, file_bytes));
    }
    if (is_last) check_directory_is_whole(file, file_bytes);
    if (is_last) return contents;
    if (number == most_pages)
      throw InvalidArgument(fmt::format("{} is past the limit of {} pages", path, most_pages));
    if (TIFFReadDirectory(*file) == 0) file.refuse(fmt::format("page {}", number));
  }
}

}  // namespace bigfft::detail::formats::tiff
