#pragma once

#include "formats/output_array.hpp"
#include "formats/zarr/layout.hpp"

namespace bigfft::detail::formats::zarr {

/// For one thread to write chunks of this size, or to read them back.
Index chunk_writer_bytes(Index chunk_bytes);

/// Writes each chunk of the array's grain as a file under `folder`. Axis i of the array is axis `order[i]` of
/// the tiles.
std::unique_ptr<OutputStore> make_chunk_store(const OutputArray& array, const OutputSite& site,
                                              const std::filesystem::path& folder,
                                              const std::vector<int>& order, std::unique_ptr<Store> blocks,
                                              int writers);

}  // namespace bigfft::detail::formats::zarr
