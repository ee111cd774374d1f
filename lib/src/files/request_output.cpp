#include "files/request_output.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "files/request_options.hpp"
#include "support/text.hpp"

namespace bigfft::detail {
namespace {

constexpr std::array foreign_extensions{".bin", ".btf", ".csv",  ".em",  ".fits", ".gz",  ".jpg", ".n5",
                                        ".nii", ".npz", ".nrrd", ".png", ".raw",  ".rec", ".st",  ".vtk"};

formats::NumberFormat stored_number(const formats::OutputDescription& output, const std::string& type) {
  using formats::Scalar;
  if (output.spectrum)
    throw InvalidArgument("--out-type is for a field; --precision sets the type of a spectrum");
  const auto number = formats::parse_number_type(type);
  if (!number || number->boolean || number->byte_swapped ||
      !(is_integer(number->scalar) || number->scalar == Scalar::f32 || number->scalar == Scalar::f64)) {
    throw InvalidArgument(fmt::format(
        "--out-type {:.40}: expected float32, float64, or an integer type such as uint8 or int16", type));
  }
  if (number->complex == output.number.complex) return *number;
  throw InvalidArgument(fmt::format("--out-type {} does not suit the result, which is {}", type,
                                    number->complex ? "real" : "complex; give complex64 or complex128"));
}

}  // namespace

std::filesystem::path output_path(const FileJob& job, const FileOperation& operation,
                                  const formats::Format* format) {
  if (!job.output.empty() || job.input.empty()) return without_last_slash(job.output);
  std::filesystem::path input = without_last_slash(job.input);
  if (input.filename() == "." || input.filename() == "..") input = std::filesystem::weakly_canonical(input);
  const std::string name = operation_name(operation);
  const bool keeps_format = name != "fft" && format != nullptr && format->is_kept_by_default;
  std::string extension = keeps_format ? format->extensions.at(0) : ".h5";
  if (keeps_format && lower_case(input.extension()) == ".mrcs") extension = ".mrcs";
  if (std::holds_alternative<FileSpectrum>(operation)) extension = ".csv";
  // What follows a dot in the name of a folder of slices is no extension.
  if (std::filesystem::is_directory(input) && lower_case(input.extension()) != ".zarr") input += ".folder";
  return input.replace_extension(name + extension);
}

std::filesystem::path without_last_slash(const std::filesystem::path& path) {
  return path.has_filename() || !path.has_relative_path() ? path : path.parent_path();
}

std::unique_ptr<formats::OutputArray> describe_output(formats::OutputDescription output,
                                                      const std::string& type,
                                                      std::vector<std::string>& warnings) {
  output.number_was_chosen = !type.empty();
  if (!type.empty()) output.number = stored_number(output, type);
  output.metadata.axes.resize(output.shape.size());
  const formats::Format& format = formats::format_for(output.path);
  if (output.name != FileJob{}.output_dataset && !format.names_arrays) {
    throw InvalidArgument(
        fmt::format("--out-dataset does not apply to {}: a file in {} format holds one array, with no name",
                    output.path.string(), format.name));
  }
  if (const std::string extension = lower_case(output.path.extension());
      std::ranges::count(foreign_extensions, extension) != 0) {
    warnings.push_back(fmt::format(
        "{} will be HDF5, whatever its name suggests; for another format use .npy, .mrc, .tif, .zarr or .nc",
        output.path.string()));
  }
  return format.describe_output(std::move(output), warnings);
}

}  // namespace bigfft::detail
