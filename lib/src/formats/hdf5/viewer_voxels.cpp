#include "formats/hdf5/viewer_voxels.hpp"

#include <fmt/format.h>

#include <array>
#include <cmath>
#include <sstream>

#include "formats/bytes.hpp"
#include "support/units.hpp"
#ifdef BIGFFT_WITH_TIFF
#include "formats/tiff/xml.hpp"
#endif

namespace bigfft::detail::formats::hdf5 {

#ifdef BIGFFT_WITH_TIFF
namespace {

/// How many of the finest voxels one of this level spans, along x, y and z.
std::array<double, 3> level_factors(const Dataset& cells, std::string_view setup, std::string_view level) {
  const Dataset table = open_dataset(cells.id, cells.file, fmt::format("/{}/resolutions", setup));
  const Index row = to_number<Index>(level).value_or(-1);
  constexpr Index most_levels = 64;
  if (table.shape.size() != 2 || table.shape[1] != 3 || table.shape[0] > most_levels || row < 0 ||
      row >= table.shape[0])
    table.refuse_as_damaged(fmt::format("it has no row for the level {}", level));
  std::vector<std::array<double, 3>> rows(table.shape[0]);
  if (H5Dread(*table.id, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, rows.data()) < 0)
    table.refuse_as_damaged(last_error());
  return rows[row];
}

}  // namespace

void apply_viewer_voxels(const Dataset& cells, std::vector<Axis>& axes) {
  const auto path = std::filesystem::path(cells.file).replace_extension(".xml");
  if (!std::filesystem::is_regular_file(path)) return;
  constexpr std::uintmax_t most_bytes = 1U << 26U;
  const auto bytes = static_cast<Index>(std::min(std::filesystem::file_size(path), most_bytes));
  const pugi::xml_document document = tiff::parse_xml(read_bytes(path, 0, bytes), path, 0);
  const std::vector<std::string_view> names = split(cells.name, '/');
  for (const pugi::xml_node setup :
       document.first_element_by_path("SpimData/SequenceDescription/ViewSetups")) {
    if (to_number<Index>(setup.child_value("id")) != to_number<Index>(names[2].substr(1))) continue;
    const pugi::xml_node voxel = setup.child("voxelSize");
    std::istringstream sizes(voxel.child_value("size"));
    const std::array<double, 3> factors = level_factors(cells, names[2], names[3]);
    double size = 0;
    for (int i = 0; i < 3 && sizes >> size && std::isnormal(size * factors[i]); ++i) {
      axes[2 - i] = {.name = {static_cast<char>('x' + i)},
                     .unit = standard_unit(voxel.child_value("unit")),
                     .step = size * factors[i]};
    }
    return;
  }
}
#else
void apply_viewer_voxels(const Dataset& /*cells*/, std::vector<Axis>& /*axes*/) {}
#endif

}  // namespace bigfft::detail::formats::hdf5
