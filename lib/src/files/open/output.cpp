#include "files/open/output.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "formats/bytes.hpp"
#include "formats/tiff/tiff.hpp"
#include "support/text.hpp"

namespace bigfft::detail {
namespace {

/// Of formats that bigfft cannot write. Any other unknown extension gives HDF5.
constexpr std::string_view foreign_extensions =
    ".7z .am .asc .avi .bin .bmp .bp .btf .bz2 .cdf .csv .czi .dcm .dm3 .dm4 .dv .eer .em .exr .fit .fits "
    ".fts "
    ".gif .gpkg .grb .grb2 .grib .grib2 .gtiff .gz .hdr .ics .ids .img .ims .jld2 .jp2 .jpeg .jpg .json .klb "
    ".lif .lsm .mat .mgh .mgz .mha .mhd .mnc .mp4 .mrcz .mtz .n5 .nc3 .nd2 .nhdr .nii .npz .nrrd .parquet "
    ".pdf "
    ".pgm .pickle .pkl .png .ppm .pt .pvti .r3d .raw .segy .sgy .spi .stk .svg .tar .tf2 .tf8 .tgz .tsv .txt "
    ".vrt .vti .vtk .vtr .vts .vtu .webp .xdmf .xlsx .xmf .xml .xz .zip .zst";

bool names_format(const std::filesystem::path& path) {
  return std::ranges::count(formats::format_for(path).extensions, lower_case(path.extension())) != 0;
}

bool is_foreign(const std::string& extension) {
  return std::ranges::count(formats::split(foreign_extensions, ' '), extension) != 0;
}

void refuse_foreign_name(const std::filesystem::path& output) {
  const std::string extension = lower_case(output.extension());
  if (!is_foreign(extension)) return;
  throw InvalidArgument(fmt::format(
      "cannot write {}: bigfft writes no {} files; end the name in .h5, .nc, .npy, .mrc, .tif or .zarr",
      output.string(), extension));
}

/// FILE:NAME and STORE.zarr/NAME would make an HDF5 file of that odd name.
void refuse_misspelt_array(const std::filesystem::path& output) {
  if (names_format(output)) return;
  const std::string text = output;
  const std::size_t end = text.find_last_of(":/");
  if (end == std::string::npos) return;
  const std::filesystem::path file = text.substr(0, end);
  if (text[end] == ':' ? !names_format(file) : lower_case(file.extension()) != ".zarr") return;
  throw InvalidArgument(fmt::format("cannot write {}: an array in a file is named as {}:/{}", text,
                                    file.string(), text.substr(end + 1)));
}

formats::NumberFormat stored_number(const formats::OutputDescription& output, const std::string& type) {
  using formats::Scalar;
  if (output.spectrum)
    throw InvalidArgument("`out_type` is for a field; `precision` sets the type of a spectrum");
  const auto number = formats::parse_number_type(type);
  if (!number || number->boolean || number->byte_swapped ||
      !(is_integer(number->scalar) || number->scalar == Scalar::f32 || number->scalar == Scalar::f64)) {
    throw InvalidArgument(fmt::format(
        "`out_type` {:.40}: expected float32, float64, or an integer type such as uint8 or int16", type));
  }
  if (output.has_holes && is_integer(number->scalar))
    throw InvalidArgument(
        fmt::format("`out_type` {} has no NaN for the cells that stay missing; leave it out", type));
  if (number->complex == output.number.complex) return *number;
  throw InvalidArgument(fmt::format("`out_type` {} does not suit the result, which is {}", type,
                                    number->complex ? "real" : "complex; give complex64 or complex128"));
}

/// For the formats that keep the names of channels with their colours.
void name_channels(formats::Metadata& metadata) {
  const std::optional<int> axis = channel_axis(metadata);
  if (!axis || !metadata.appearance.channels.empty()) return;
  for (const std::string& name : metadata.axes[*axis].texts) metadata.appearance.channels.push_back({name});
}

}  // namespace

std::filesystem::path default_output_path(const std::filesystem::path& given, const std::string& suffix,
                                          const formats::Format* format, bool is_table) {
  std::filesystem::path input = without_last_slash(given);
  if (formats::tiff::is_pattern(input)) input = formats::tiff::folder_of_pattern(input);
  if (input.filename() == "." || input.filename() == "..") input = std::filesystem::weakly_canonical(input);
  const bool keeps_format = suffix != "fft" && format != nullptr && format->is_kept_by_default;
  std::string extension = keeps_format ? format->extensions.at(0) : ".h5";
  if (keeps_format && lower_case(input.extension()) == ".mrcs") extension = ".mrcs";
  if (is_table) extension = ".csv";
  // What follows a dot in the name of a folder of slices is no extension.
  if (std::filesystem::is_directory(input) && lower_case(input.extension()) != ".zarr") input += ".folder";
  return input.replace_extension(suffix + extension);
}

void check_table_name(const std::filesystem::path& output) {
  const std::string extension = lower_case(output.extension());
  if (extension == ".csv" || extension == ".txt" || !(names_format(output) || is_foreign(extension))) return;
  throw InvalidArgument(fmt::format("{} would hold a table as CSV; end its name in .csv", output.string()));
}

std::filesystem::path without_last_slash(const std::filesystem::path& path) {
  return path.has_filename() || !path.has_relative_path() ? path : path.parent_path();
}

std::unique_ptr<formats::OutputArray> describe_output(formats::OutputDescription output,
                                                      const std::string& type,
                                                      std::vector<std::string>& warnings) {
  refuse_foreign_name(output.path);
  refuse_misspelt_array(output.path);
  const std::string default_name = formats::OutputDescription().name;
  output.name_was_chosen = !output.name.empty();
  if (output.name.empty()) output.name = default_name;
  output.number_was_chosen = !type.empty();
  if (!type.empty()) output.number = stored_number(output, type);
  output.metadata.axes.resize(output.shape.size());
  name_channels(output.metadata);
  const formats::Format& format = formats::format_for(output.path);
  if (output.name != default_name && !format.names_arrays) {
    throw InvalidArgument(
        fmt::format("`out_dataset` does not apply to {}: a file in {} format holds one array, with no name",
                    output.path.string(), format.name));
  }
  return format.describe_output(std::move(output), warnings);
}

}  // namespace bigfft::detail
