#pragma once

#include <set>

#include "formats/hdf5/virtual_sources.hpp"

namespace bigfft::detail::formats::hdf5 {

struct FilterStage {
  H5Z_filter_t id = 0;
  unsigned first_parameter = 0;
};

/// Where the values of a dataset lie.
struct Storage {
  /// In the last of the dataset's files, if the values are all there in one run, in the memory type.
  std::optional<Index> offset{};
  Shape chunk{};  ///< Empty unless it is chunked.
  std::vector<FilterStage> filters{};
  bool edge_chunks_are_filtered = true;
  bool is_virtual = false;
  /// Of a virtual dataset, if each is a box of a source that is not itself virtual.
  std::vector<Mapping> mappings{};
  std::vector<std::byte> virtual_fill{};  ///< One value in the memory type, for where nothing is mapped.

  /// Here or in a virtual dataset's sources. Empty if nothing is chunked.
  Shape largest_chunk{};
  Index largest_chunk_bytes = 0;
  /// Whether there are filters, here or in a source, so that chunks can only be read whole.
  bool is_filtered = false;

  /// Canonical names of every file behind the dataset.
  std::set<std::filesystem::path> files{};
};

/// Throws InvalidArgument for whatever HDF5 could not read, or would silently read as zeros: a filter that
/// does not load, a missing virtual source, a short external file.
Storage inspect_storage(const Dataset& dataset);

}  // namespace bigfft::detail::formats::hdf5
