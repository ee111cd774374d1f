#include "formats/hdf5/virtual_sources.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <sstream>

#include "formats/unit_axes.hpp"
#include "geometry/box.hpp"
#include "support/text.hpp"

namespace bigfft::detail::formats::hdf5 {
namespace {

namespace fs = std::filesystem;
using Coordinates = std::array<hsize_t, H5S_MAX_RANK>;

/// In a source's names, %b stands for the number of its block and %% for a percent sign.
std::string expand(const std::string& pattern, Index block) {
  std::string name;
  for (std::size_t i = 0; i < pattern.size(); ++i) {
    if (pattern[i] == '%' && pattern[++i] == 'b') {
      name += std::to_string(block);
    } else {
      name += pattern[i];
    }
  }
  return name;
}

/// The blocks within `shape` of a selection that repeats without end, or nothing for any other selection.
std::optional<Index> repeats(const Id& selection, const Shape& shape) {
  if (H5Sget_select_type(*selection) != H5S_SEL_HYPERSLABS || H5Sis_regular_hyperslab(*selection) <= 0)
    return {};
  Coordinates start{}, stride{}, count{}, block{};
  must(H5Sget_regular_hyperslab(*selection, start.data(), stride.data(), count.data(), block.data()));
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (count[axis] == H5S_UNLIMITED || block[axis] == H5S_UNLIMITED) {
      return ceil_div(shape[axis] - static_cast<Index>(start[axis]), std::max<Index>(1, stride[axis]));
    }
  }
  return {};
}

/// The places that HDF5 tries for a source's file, in its order.
std::vector<fs::path> places_for(const Dataset& dataset, fs::path name) {
  const fs::path parent = dataset.files.back();
  if (name == ".") return {parent};
  std::vector<fs::path> places;
  if (name.is_absolute()) {
    places.push_back(name);
    name = name.filename();
  }
  const char* variable = std::getenv("HDF5_VDS_PREFIX");
  std::istringstream prefixes(variable != nullptr ? variable : "");
  for (std::string prefix; std::getline(prefixes, prefix, ':');) places.push_back(prefix / name);
  const Id access(must(H5Dget_access_plist(*dataset.id)));
  const std::string prefix =
      name_from([&](char* text, std::size_t size) { return H5Pget_virtual_prefix(*access, text, size); });
  if (!prefix.empty()) places.push_back(prefix / name);
  places.insert(places.end(),
                {parent.parent_path() / name, name, fs::weakly_canonical(parent).parent_path() / name});
  return places;
}

Dataset open_source(const Dataset& dataset, const std::string& file, const std::string& name) {
  for (const fs::path& place : places_for(dataset, file)) {
    if (std::error_code ignored; !fs::exists(place, ignored)) continue;
    try {
      return open_dataset(open_file(place), place, name);
    } catch (const InvalidArgument& error) {
      throw InvalidArgument(
          fmt::format("a source of the virtual dataset {} is unusable: {}", dataset.label(), error.what()));
    }
  }
  throw InvalidArgument(
      fmt::format("{} is a virtual dataset, and its source file {} is missing; put it back, or set "
                  "HDF5_VDS_PREFIX to its folder",
                  dataset.label(), file));
}

/// The smallest box around a selection from an array of `shape`.
Box bounds_of(const Id& selection, const Shape& shape) {
  if (H5Sget_select_type(*selection) == H5S_SEL_ALL) return box_of(shape);
  Coordinates first{}, last{};
  must(H5Sget_select_bounds(*selection, first.data(), last.data()));
  const int rank = must(H5Sget_simple_extent_ndims(*selection));
  Box box{{first.begin(), first.begin() + rank}, {last.begin(), last.begin() + rank}};
  for (Index& end : box.end) ++end;
  return box;
}

/// For a mapping of a fixed size. Throws unless the source has all that is taken from it.
std::optional<Mapping> checked_mapping(const Dataset& dataset, const Id& filled, const Dataset& source,
                                       const Id& taken) {
  const Mapping mapping{bounds_of(filled, dataset.shape), bounds_of(taken, source.shape), source.file,
                        source.name};
  const Index values = H5Sget_select_npoints(*filled);
  const bool fits = H5Sget_select_type(*taken) == H5S_SEL_ALL
                        ? H5Sget_select_npoints(*Id(must(H5Dget_space(*source.id)))) == values
                        : std::ranges::equal(mapping.source.end, source.shape, std::less_equal());
  if (!fits) {
    throw InvalidArgument(
        fmt::format("{} has the shape {}, which is not what the virtual dataset {} was made for; restore it",
                    source.label(), shape_text(source.shape), dataset.label()));
  }
  if (source.shape.empty() || mapping.target.size() != values ||
      without_unit_axes(mapping.target.shape()) != without_unit_axes(mapping.source.shape())) {
    return {};
  }
  return mapping;
}

}  // namespace

void for_each_source(const Dataset& dataset, const Id& creation, const SourceVisitor& body) {
  const Lock lock;
  std::size_t mappings = 0;
  must(H5Pget_virtual_count(*creation, &mappings));
  for (std::size_t i = 0; i < mappings; ++i) {
    const std::string file = name_from(
        [&](char* text, std::size_t size) { return H5Pget_virtual_filename(*creation, i, text, size); });
    const std::string name = name_from(
        [&](char* text, std::size_t size) { return H5Pget_virtual_dsetname(*creation, i, text, size); });
    const Id filled(must(H5Pget_virtual_vspace(*creation, i)));
    if (H5Sget_select_type(*filled) == H5S_SEL_NONE) continue;
    const std::optional<Index> blocks = repeats(filled, dataset.shape);
    const bool numbered = expand(file + name, 0) != expand(file + name, 1);
    for (Index block = 0; block < (numbered ? blocks.value_or(1) : 1); ++block) {
      const Dataset source = open_source(dataset, expand(file, block), expand(name, block));
      body(source, blocks ? std::nullopt
                          : checked_mapping(dataset, filled, source,
                                            Id(must(H5Pget_virtual_srcspace(*creation, i)))));
    }
  }
}

}  // namespace bigfft::detail::formats::hdf5
