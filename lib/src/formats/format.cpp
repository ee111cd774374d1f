#include "formats/format.hpp"

#include <fmt/format.h>

#include <bigfft/errors.hpp>

#include "formats/bytes.hpp"
#include "formats/hdf5/hdf5.hpp"
#include "formats/mrc/mrc.hpp"
#include "formats/netcdf/netcdf.hpp"
#include "formats/npy/npy.hpp"
#include "formats/tiff/tiff.hpp"
#include "formats/zarr/zarr.hpp"
#include "support/text.hpp"

namespace bigfft::detail::formats {
namespace {

/// HDF5 comes first, as its user block may hold anything. MRC's mark is the weakest.
const std::vector<Format>& known_formats() {
  static const std::vector<Format> formats{
      {"HDF5", hdf5::recognises, hdf5::open, {".h5"}, hdf5::describe_output, true},
      {"netCDF",
       netcdf::recognises,
       netcdf::open,
       {".nc", ".nc4", ".netcdf"},
       hdf5::describe_netcdf_output,
       true},
      {"NPY", npy::recognises, npy::open, {".npy"}, npy::describe_output, false, true},
      {"Zarr", zarr::recognises, zarr::open, {".zarr"}, zarr::describe_output, true, true},
      {"TIFF", tiff::recognises, tiff::open, {".tif", ".tiff"}, tiff::describe_output, false, true},
      {"MRC",
       mrc::recognises,
       mrc::open,
       {".mrc", ".mrcs", ".map", ".ccp4", ".rec", ".st", ".ali", ".preali"},
       mrc::describe_output,
       false,
       true}};
  return formats;
}

const char* advice_for(std::string_view start) {
  if (start.empty()) return "it is empty";
  if (start.starts_with("\x1f\x8b") || start.starts_with("BZh"))
    return "it is compressed, so unpack it first";
  if (start.starts_with("PK\3\4")) return "it is a ZIP or NPZ archive, so unpack it first";
  if (start.starts_with("MATLAB")) return "save it in MATLAB with -v7.3";
  if (start.starts_with("version https://git-lfs")) return "it is a pointer, so fetch it with git lfs pull";
  if (start.starts_with('{')) return "if it is part of a Zarr store, name the store's folder";
  return "raw values can be read as `in`, with `stored_as` and `dims`";
}

}  // namespace

const Format& format_of(const std::filesystem::path& input) {
  std::error_code ignored;
  const bool is_folder = std::filesystem::is_directory(input, ignored);
  const std::string start = is_folder || tiff::is_pattern(input) ? "" : read_bytes(input, 0, KiB);
  for (const Format& format : known_formats()) {
    if (format.recognises(input, start)) return format;
  }
  if (is_folder)
    throw InvalidArgument(
        fmt::format("the folder {} is not a Zarr store, and holds no TIFF slices", input.string()));
  throw InvalidArgument(fmt::format("{} is not an HDF5 file, nor netCDF, NPY, TIFF or MRC; {}",
                                    input.string(), advice_for(start)));
}

const Format& format_for(const std::filesystem::path& output) {
  const std::string extension = lower_case(output.extension());
  for (const Format& format : known_formats()) {
    if (std::ranges::count(format.extensions, extension) != 0) return format;
  }
  return known_formats().front();
}

}  // namespace bigfft::detail::formats
