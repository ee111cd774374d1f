#include "formats/hdf5/storage.hpp"

#include <fmt/format.h>
#include <sys/resource.h>

#include <algorithm>
#include <array>
#include <climits>
#include <map>

#include "formats/bytes.hpp"

namespace bigfft::detail::formats::hdf5 {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t deepest_virtual_nesting = 32;

Index stored_size(const Dataset& dataset) {
  const Lock lock;
  return static_cast<Index>(H5Tget_size(*Id(must(H5Dget_type(*dataset.id)))));
}

std::vector<FilterStage> loaded_filters(const Dataset& dataset, const Id& creation) {
  std::vector<FilterStage> filters(must(H5Pget_nfilters(*creation)));
  for (unsigned i = 0; i < filters.size(); ++i) {
    std::size_t parameters = 1;
    std::array<char, 1024> name{};
    filters[i].id = H5Pget_filter2(*creation, i, nullptr, &parameters, &filters[i].first_parameter,
                                   name.size(), name.data(), nullptr);
    if (H5Zfilter_avail(filters[i].id) <= 0) {
      throw InvalidArgument(
          fmt::format("{} needs HDF5 filter {} ({}), which cannot be loaded; install its plugin and set "
                      "HDF5_PLUGIN_PATH to the "
                      "plugin's folder",
                      dataset.label(), filters[i].id, name[0] != 0 ? name.data() : "unnamed"));
    }
  }
  return filters;
}

void inspect_chunks(const Dataset& dataset, const Id& creation, Storage& storage) {
  std::vector<hsize_t> chunk(H5S_MAX_RANK);
  chunk.resize(must(H5Pget_chunk(*creation, H5S_MAX_RANK, chunk.data())));
  if (chunk.size() != dataset.shape.size() || std::ranges::count(chunk, 0) != 0) {
    dataset.refuse_as_damaged("its chunks do not fit its shape");
  }
  storage.chunk.assign(chunk.begin(), chunk.end());
  storage.filters = loaded_filters(dataset, creation);
  unsigned options = 0;
  must(H5Pget_chunk_opts(*creation, &options));
  storage.edge_chunks_are_filtered = (options & H5D_CHUNK_DONT_FILTER_PARTIAL_CHUNKS) == 0;
  storage.is_filtered = !storage.filters.empty();
  storage.largest_chunk = storage.chunk;
  storage.largest_chunk_bytes = saturated_size(storage.chunk, stored_size(dataset));
}

void inspect_external_files(const Dataset& dataset, const Id& creation, Storage& storage) {
  const Id access(must(H5Dget_access_plist(*dataset.id)));
  const fs::path prefix =
      name_from([&](char* text, std::size_t size) { return H5Pget_efile_prefix(*access, text, size); });
  Index remaining = saturated_size(dataset.shape, stored_size(dataset));
  for (int i = 0; i < H5Pget_external_count(*creation) && remaining > 0; ++i) {
    std::array<char, PATH_MAX> name{};
    off_t offset = 0;
    hsize_t size = 0;
    must(H5Pget_external(*creation, i, name.size() - 1, name.data(), &offset, &size));
    const fs::path file = prefix / name.data();
    const auto needed = static_cast<Index>(std::min<hsize_t>(size, remaining));
    std::error_code error;
    const auto present = static_cast<Index>(fs::file_size(file, error));
    if (error) {
      throw InvalidArgument(
          fmt::format("{} keeps its values in the file {}: {}; set HDF5_EXTFILE_PREFIX to its folder",
                      dataset.label(), file.string(), error.message()));
    }
    if (present - needed < offset)
      dataset.refuse_as_damaged(fmt::format("its values in {} end early", file.string()));
    storage.files.insert(fs::canonical(file));
    remaining -= needed;
  }
}

void inspect_contiguous(const Dataset& dataset, Storage& storage) {
  // Behind a user block, the offset of values that were never allocated is garbage.
  if (H5Dget_storage_size(*dataset.id) == 0) return;
  const Index bytes = saturated_size(dataset.shape, stored_size(dataset));
  const auto offset = static_cast<Index>(H5Dget_offset(*dataset.id));
  if (offset < 0 || bytes > static_cast<Index>(fs::file_size(dataset.files.back())) - offset ||
      static_cast<hsize_t>(bytes) > H5Dget_storage_size(*dataset.id)) {
    dataset.refuse_as_damaged("its values end early");
  }
  if (dataset.format && !dataset.format->converted) storage.offset = offset;
}

/// Inspects a dataset and, if it is virtual, its sources at any depth.
class Inspection {
 public:
  Storage of(const Dataset& dataset) {
    Storage storage;
    for (const std::string& file : dataset.files) storage.files.insert(fs::weakly_canonical(file));
    const Id creation(H5Dget_create_plist(*dataset.id));
    if (!creation) dataset.refuse_as_damaged(last_error());
    const H5D_layout_t layout = H5Pget_layout(*creation);
    if (layout == H5D_CHUNKED) {
      inspect_chunks(dataset, creation, storage);
    } else if (layout == H5D_VIRTUAL) {
      inspect_sources(dataset, creation, storage);
    } else if (H5Pget_external_count(*creation) > 0) {
      inspect_external_files(dataset, creation, storage);
    } else if (layout == H5D_CONTIGUOUS) {
      inspect_contiguous(dataset, storage);
    }
    return storage;
  }

 private:
  void inspect_sources(const Dataset& dataset, const Id& creation, Storage& storage) {
    if (++depth_ > deepest_virtual_nesting) {
      throw InvalidArgument(
          fmt::format("the virtual dataset {} is its own source, or is nested more than {} deep",
                      dataset.label(), deepest_virtual_nesting));
    }
    storage.is_virtual = true;
    bool all_are_boxes = true;
    for_each_source(dataset, creation, [&](const Dataset& source, const std::optional<Mapping>& mapping) {
      const Storage& inner = of_source(source);
      storage.files.insert(inner.files.begin(), inner.files.end());
      storage.is_filtered |= inner.is_filtered;
      if (inner.largest_chunk_bytes > storage.largest_chunk_bytes) {
        storage.largest_chunk = inner.largest_chunk;
        storage.largest_chunk_bytes = inner.largest_chunk_bytes;
      }
      if (mapping) storage.mappings.push_back(*mapping);
      all_are_boxes &= mapping && !inner.is_virtual;
    });
    if (!all_are_boxes) storage.mappings.clear();
    if (dataset.format) {
      // This fails, and leaves zero, if the fill value is undefined.
      storage.virtual_fill.resize(dataset.format->size);
      H5Pget_fill_value(*creation, *dataset.format->memory_type, storage.virtual_fill.data());
    }
    --depth_;
  }

  const Storage& of_source(const Dataset& source) {
    const std::pair key(fs::weakly_canonical(source.file), source.name);
    if (!inspected_.contains(key)) inspected_.emplace(key, of(source));
    return inspected_.at(key);
  }

  std::size_t depth_ = 0;
  std::map<std::pair<fs::path, std::string>, Storage> inspected_;
};

/// HDF5 keeps every source open, and reads one that it cannot open as zeros.
void check_open_file_limit(const Dataset& dataset, const Storage& storage) {
  constexpr rlim_t for_other_uses = 32;
  const auto open_now = std::distance(fs::directory_iterator("/proc/self/fd"), {});
  const rlim_t needed = storage.files.size() + open_now + for_other_uses;
  if (rlimit limit{}; ::getrlimit(RLIMIT_NOFILE, &limit) == 0 && limit.rlim_cur < needed) {
    throw InvalidArgument(
        fmt::format("the virtual dataset {} needs {} files open at once; allow it with ulimit -n {}",
                    dataset.label(), storage.files.size(), 2 * needed));
  }
}

}  // namespace

Storage inspect_storage(const Dataset& dataset) {
  const Lock lock;
  // The host program may have the file open for writing, with values still in HDF5's buffers.
  H5Fflush(*dataset.id, H5F_SCOPE_LOCAL);
  Storage storage = Inspection().of(dataset);
  if (storage.is_virtual && storage.mappings.empty()) check_open_file_limit(dataset, storage);
  return storage;
}

}  // namespace bigfft::detail::formats::hdf5
