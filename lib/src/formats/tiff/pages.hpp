#pragma once

#include <tiffio.h>

#include <map>

#include "formats/stored_array.hpp"

// One file's images, as libtiff sees them.
namespace bigfft::detail::formats::tiff {

/// An open file, for one thread at a time. libtiff prints nothing about it.
class Handle {
 public:
  explicit Handle(std::string path);
  ~Handle();
  Handle(const Handle&) = delete;
  Handle& operator=(const Handle&) = delete;

  TIFF* operator*() const { return tiff_; }
  const std::string& path() const { return path_; }
  /// Throws for a call that has failed, with libtiff's reason.
  [[noreturn]] void refuse(const std::string& what) const;

 private:
  std::string path_;
  std::string error_;
  TIFF* tiff_ = nullptr;
};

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
  std::string text() const;
  bool operator==(const Image&) const = default;
};

struct Page {
  Image image{};
  std::size_t file = 0;  ///< Among those of its array.
  std::uint64_t directory = 0;
  /// Of a strip or a tile, each of which is packed on its own.
  Index block_height = 0;
  Index block_width = 0;
  Index largest_packed_block = 0;
  /// Where the values start, if they are one plain run.
  std::optional<Index> offset{};
  bool byte_swapped = false;  ///< In that run.
  bool packed_without_loss = false;
};

/// A file's pages of full resolution, and the tags that describe them.
struct Contents {
  std::vector<Page> pages{};
  std::map<std::size_t, std::string> descriptions{};  ///< By page: the first one's, and any in JSON.
  // The first page's:
  std::array<double, 2> resolution{};  ///< Pixels for each unit, along y and x.
  int resolution_unit = RESUNIT_NONE;
  std::optional<GeoTags> geo{};
  std::optional<long double> no_data{};
};

/// Refuses a file that is cut short, or whose pages libtiff cannot unpack.
Contents read_contents(const std::string& path);

}  // namespace bigfft::detail::formats::tiff
