#include "formats/tiff/tag_table.hpp"

#include <fmt/format.h>
#include <tiffio.h>

#include <bigfft/errors.hpp>

#include "formats/tiff/tags.hpp"
#include "formats/tiff/tiff.hpp"
#include "support/numbers.hpp"

namespace bigfft::detail::formats::tiff {
namespace {

constexpr Index longest_tag = 64 * MiB;

/// Refuses with the reason that any other input would get if it cannot be opened.
const std::string& starting_as_tiff(const std::string& path) {
  if (!recognises(path, read_bytes(path, 0, 4))) refuse_damaged(path, "it does not start as TIFF does");
  return path;
}

/// Those that say where the values lie and what shape they have. A vendor's may have counts of its own kind.
bool is_structure(std::uint16_t id) { return id >= TIFFTAG_IMAGEWIDTH && id <= TIFFTAG_JPEGTABLES; }

}  // namespace

RawFile::RawFile(const std::string& path)
    : file_(starting_as_tiff(path), File::Mode::read),
      size_(file_.size()),
      order_(bytes(0, 1) == "I" ? std::endian::little : std::endian::big),
      word_bytes_(number<std::uint16_t>(2) == TIFF_VERSION_BIG ? 8 : 4) {}

std::string RawFile::bytes(Index offset, Index count) const {
  if (!holds(offset, count)) refuse_damaged(path(), "it ends early, before the last of its tags");
  std::string read(count, '\0');
  file_.read(offset, std::as_writable_bytes(std::span(read)));
  return read;
}

Index RawFile::word_in(std::string_view bytes, Index at) const {
  if (word_bytes_ == 4) return number_at<std::uint32_t>(bytes, at, order_);
  return static_cast<Index>(std::min(number_at<std::uint64_t>(bytes, at, order_), std::uint64_t{1} << 62));
}

TagTable::TagTable(const RawFile& file, Index offset) : file_(file), begin_(offset) {
  const Index word = file.word_bytes();
  const Index count = word == 4 ? file.number<std::uint16_t>(offset) : file.word_in(file.bytes(offset, 8), 0);
  if (offset < 2 * word || count == 0 || count > 4096)
    refuse_damaged(file.path(), fmt::format("it has no directory at byte {}", offset));
  const Index start = offset + (word == 4 ? 2 : 8), entry_bytes = 4 + 2 * word;
  const std::string entries = file.bytes(start, count * entry_bytes + word);
  end_ = start + std::ssize(entries);
  next_ = file.word_in(entries, count * entry_bytes);
  for (Index at = 0; at < count * entry_bytes; at += entry_bytes) {
    Tag tag{number_at<std::uint16_t>(entries, at, file.order()),
            number_at<std::uint16_t>(entries, at + 2, file.order()), file.word_in(entries, at + 4)};
    const Index width = tag.type <= TIFF_IFD8 ? TIFFDataWidth(static_cast<TIFFDataType>(tag.type)) : 0;
    tag.bytes = std::min(tag.count, Index{1} << 56) * width;
    tag.offset = tag.bytes <= word ? start + at + 4 + word : file.word_in(entries, at + 4 + word);
    tags_.push_back(tag);
  }
}

const Tag* TagTable::find(std::uint16_t id) const {
  const auto found = std::ranges::find(tags_, id, &Tag::id);
  return found == tags_.end() ? nullptr : &*found;
}

void TagTable::refuse(std::uint16_t id) const {
  refuse_damaged(file_.path(),
                 fmt::format("the tag {} of its directory at byte {} makes no sense", id, begin_));
}

std::string TagTable::values(const Tag& tag) const {
  if (tag.bytes > longest_tag || !file_.holds(tag.offset, tag.bytes)) refuse(tag.id);
  return file_.bytes(tag.offset, tag.bytes);
}

Index TagTable::integer(std::uint16_t id, Index absent) const {
  const Tag* tag = find(id);
  if (tag == nullptr) return absent;
  if (tag->count == 1 && tag->bytes == 1) return file_.number<std::uint8_t>(tag->offset);
  if (tag->count == 1 && tag->bytes == 2) return file_.number<std::uint16_t>(tag->offset);
  if (tag->count == 1 && tag->bytes == 4) return file_.number<std::uint32_t>(tag->offset);
  if (tag->count == 1 && tag->bytes == 8) return file_.number<Index>(tag->offset);
  refuse(id);
}

std::string TagTable::text(std::uint16_t id) const {
  const Tag* tag = find(id);
  if (tag == nullptr) return "";
  if (tag->bytes != tag->count) refuse(id);
  const std::string letters = values(*tag);
  return letters.substr(0, letters.find('\0'));
}

template <class Number>
std::vector<Number> TagTable::numbers(std::uint16_t id, std::uint16_t type) const {
  const Tag* tag = find(id);
  if (tag == nullptr) return {};
  if (tag->type != type) refuse(id);
  const std::string stored = values(*tag);
  std::vector<Number> read(tag->count);
  for (Index i = 0; i < tag->count; ++i)
    read[i] = number_at<Number>(stored, i * sizeof(Number), file_.order());
  return read;
}

std::vector<double> TagTable::doubles(std::uint16_t id) const { return numbers<double>(id, TIFF_DOUBLE); }

std::vector<std::uint16_t> TagTable::shorts(std::uint16_t id) const {
  return numbers<std::uint16_t>(id, TIFF_SHORT);
}

DirectoryMap::DirectoryMap(const RawFile& file) {
  const auto add = [](auto& ranges, Index begin, Index end) {
    if (!ranges.empty() && begin >= ranges.back().first && begin <= ranges.back().second) {
      ranges.back().second = std::max(ranges.back().second, end);
    } else {
      ranges.emplace_back(begin, end);
    }
  };
  decltype(ranges_) found{{0, 2 * file.word_bytes()}};
  // libtiff reads a page's tags whole, so pages that share long ones take quadratic time.
  Index allowance = 2 * file.size() + 64 * MiB;
  Index offset = file.first_directory(), landmark = 0;
  for (std::uint64_t count = 1; offset != 0; ++count) {
    if (count > most_pages)
      throw InvalidArgument(fmt::format("{} is past the limit of {} pages", file.path(), most_pages));
    if (offset == landmark) refuse_damaged(file.path(), "its pages form a loop");
    if (std::has_single_bit(count)) landmark = offset;
    const TagTable table(file, offset);
    add(found, table.begin(), table.end());
    allowance += 16 * KiB - (table.end() - table.begin());
    for (const Tag& tag : table.tags()) {
      if (!file.holds(tag.offset, tag.bytes)) continue;
      allowance -= tag.bytes;
      if (is_structure(tag.id) && tag.bytes > 0) add(found, tag.offset, tag.offset + tag.bytes);
    }
    if (allowance < 0) {
      throw InvalidArgument(
          fmt::format("the pages of {} share tags that add up to many times its size, which is past the "
                      "limit; save it again",
                      file.path()));
    }
    offset = table.next();
  }
  std::ranges::sort(found);
  for (const auto& [begin, end] : found) add(ranges_, begin, end);
}

bool DirectoryMap::overlaps(Index offset, Index bytes) const {
  const auto next = std::ranges::upper_bound(ranges_, offset, {}, &std::pair<Index, Index>::second);
  return next != ranges_.end() && next->first < offset + bytes;
}

}  // namespace bigfft::detail::formats::tiff
