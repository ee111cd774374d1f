#pragma once

#include "formats/tiff/pages.hpp"

namespace bigfft::detail::formats::tiff {

/// Unpacks strips or tiles for one thread, and keeps the last.
class BlockCache {
 public:
  /// The memory that one takes to unpack this page.
  static Index bytes_besides_block(const Page& page);

  explicit BlockCache(Index block_bytes) : block_(make_bytes(block_bytes)) {}

  /// Calls `body` for each block that meets `area`, a box of rows and columns, with the part of `area` in it
  /// and that part's first pixel. Its rows are a block's width apart.
  void for_each(const Page& page, Index plane, const Box& area,
                const std::function<void(const Box&, const std::byte*)>& body);

 private:
  void turn_to(const Page& page);
  void load(const Page& page, Index plane, Index y, Index x);

  Bytes block_;
  std::optional<Handle> file_;
  const Page* page_ = nullptr;
  std::uint16_t bits_ = 0;
  Index held_ = -1;  ///< The block of that page in `block_`.
};

}  // namespace bigfft::detail::formats::tiff
