#pragma once

#include "formats/stored_array.hpp"
#include "formats/zarr/codecs.hpp"

namespace bigfft::detail::formats::zarr {

/// A file that holds several chunks, and an index of where they lie.
struct Sharding {
  bool index_at_end = true;
  bool index_has_checksum = false;
  std::endian index_order = std::endian::little;
};

/// Where the chunks of an array lie, and how they are packed. It is the same for both versions.
struct Layout {
  std::filesystem::path folder{};
  Shape file_shape{};  ///< Of what one file holds: a shard, or else a chunk.
  Shape chunk{};
  std::optional<Sharding> sharding{};
  std::vector<int> order{};     ///< The axes of a stored chunk, slowest first.
  std::vector<Codec> codecs{};  ///< In the order of packing.
  std::vector<std::byte> fill{};
  bool keys_start_with_c = false;
  char separator = '.';

  /// The file that holds the value at `index`. If it is absent, its values are `fill`.
  std::filesystem::path file_at(const Shape& index) const;
};

/// The cells of a grid that meet a box. Those at its far edges are cut to it.
Tiling cells_of(const Box& box, const Shape& grid);

/// Throws InvalidArgument if the array's folder holds files, but none of them is a chunk.
void check_chunks_are_found(const StoredArray& array, const Layout& layout);

/// Both must outlive the result.
Access chunk_access(const StoredArray& array, const Layout& layout);

}  // namespace bigfft::detail::formats::zarr
