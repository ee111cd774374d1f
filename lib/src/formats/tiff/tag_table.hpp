#pragma once

#include "formats/bytes.hpp"
#include "stores/file.hpp"

// A file's directories as they are stored. libtiff hides the tags that it drops, and where anything lies.
namespace bigfft::detail::formats::tiff {

/// The bytes of a file that starts as TIFF does.
class RawFile {
 public:
  explicit RawFile(const std::string& path);

  const std::string& path() const { return file_.path().native(); }
  Index size() const { return size_; }
  std::endian order() const { return order_; }
  /// Of an offset or a count: 4, or 8 in BigTIFF.
  Index word_bytes() const { return word_bytes_; }
  Index first_directory() const { return word_in(bytes(word_bytes_, word_bytes_), 0); }

  bool holds(Index offset, Index count) const { return offset >= 0 && count >= 0 && count <= size_ - offset; }
  /// Refuses the file unless it holds them.
  std::string bytes(Index offset, Index count) const;
  template <class Number>
  Number number(Index offset) const {
    return number_at<Number>(bytes(offset, sizeof(Number)), 0, order_);
  }
  /// At most 2^62.
  Index word_in(std::string_view bytes, Index at) const;

 private:
  File file_;
  Index size_;
  std::endian order_;
  Index word_bytes_;
};

struct Tag {
  std::uint16_t id = 0;
  std::uint16_t type = 0;
  Index count = 0;
  Index offset = 0;  ///< Of its values in the file.
  Index bytes = 0;
};

/// One directory. What is asked of a tag that is malformed refuses the file.
class TagTable {
 public:
  TagTable(const RawFile& file, Index offset);

  const RawFile& file() const { return file_; }
  Index begin() const { return begin_; }
  Index end() const { return end_; }
  /// The offset of the next directory, or 0.
  Index next() const { return next_; }
  const std::vector<Tag>& tags() const { return tags_; }

  /// Null if it is absent.
  const Tag* find(std::uint16_t id) const;
  Index integer(std::uint16_t id, Index absent) const;
  // These are empty if the tag is absent.
  std::string text(std::uint16_t id) const;
  std::vector<double> doubles(std::uint16_t id) const;
  std::vector<std::uint16_t> shorts(std::uint16_t id) const;

  [[noreturn]] void refuse(std::uint16_t id) const;

 private:
  std::string values(const Tag& tag) const;
  template <class Number>
  std::vector<Number> numbers(std::uint16_t id, std::uint16_t type) const;

  const RawFile& file_;
  Index begin_;
  Index end_ = 0;
  Index next_ = 0;
  std::vector<Tag> tags_;
};

/// Where a file's header and directories lie, which is where no values can.
class DirectoryMap {
 public:
  /// Refuses directories that form a loop, are too many, or would take too long to read.
  explicit DirectoryMap(const RawFile& file);

  bool overlaps(Index offset, Index bytes) const;

 private:
  std::vector<std::pair<Index, Index>> ranges_;  ///< Starts and ends, ascending and apart.
};

}  // namespace bigfft::detail::formats::tiff
