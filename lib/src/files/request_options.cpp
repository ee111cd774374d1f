#include "files/request_options.hpp"

#include <fmt/format.h>

#include <array>
#include <cmath>

#include "formats/hdf5/output.hpp"
#include "geometry/box.hpp"

namespace bigfft::detail {
namespace {

void refuse_if(bool wrong, const char* message) {
  if (wrong) throw InvalidArgument(message);
}

void check_input(const FileJob& job) {
  if (!job.dims.empty()) check_shape(job.dims, "shape in --dims");
  refuse_if(job.missing && !std::isfinite(*job.missing), "--missing must be a finite number");
  if (!job.assumed_type)
    return refuse_if(job.input.empty(), "there is no input; name an HDF5 file with --in");
  refuse_if(!job.input.empty(), "--type is for a plan without --in; an input has a type of its own");
  refuse_if(!job.dry_run, "--type is only for a plan; to compute, name an HDF5 file with --in");
  refuse_if(job.dims.empty(), "a plan needs --in, or --dims with --type");
  refuse_if(!job.dataset.empty(), "--dataset needs --in");
  refuse_if(job.missing.has_value(), "--missing needs --in");
}

void check_transform(const FileJob& job, const FileTransform& transform) {
  refuse_if(transform.real && !transform.inverse,
            "--real needs --inverse; a forward transform takes real input as it is");
  refuse_if(transform.full && transform.inverse,
            "--full is for a forward transform; leave it out with --inverse");
  refuse_if(transform.resize && job.dims.empty(), "--resize needs --dims, the shape to crop or pad to");
  refuse_if(transform.resize && job.assumed_type,
            "--resize needs --in; without it, --dims alone gives the shape");
  refuse_if(!job.spacing.empty(),
            "--spacing does not affect a transform; it is for filter, poisson and spectrum");
}

}  // namespace

void check_options(const FileJob& job, const FileOperation& operation) {
  check_input(job);
  if (const auto* transform = std::get_if<FileTransform>(&operation)) check_transform(job, *transform);
  if (const auto* convolution = std::get_if<FileConvolution>(&operation)) {
    refuse_if(convolution->kernel.empty(), "there is no kernel; name an HDF5 file with --kernel");
    refuse_if(!job.spacing.empty(),
              "--spacing does not affect a convolution; it is for filter, poisson and spectrum");
  }
  refuse_if(std::holds_alternative<FileSpectrum>(operation) && job.output_dataset != FileJob{}.output_dataset,
            "--out-dataset does not apply to a power spectrum, which is written as CSV");
  check_dataset_name(job.output_dataset);
  for (const double step : job.spacing) {
    refuse_if(!(std::isfinite(step) && step > 0), "each step in --spacing must be a finite number above 0");
  }
}

const char* operation_name(const FileOperation& operation) {
  constexpr std::array names{"fft", "filter", "poisson", "convolve", "operator", "spectrum"};
  static_assert(names.size() == std::variant_size_v<FileOperation>);
  const auto* transform = std::get_if<FileTransform>(&operation);
  return transform != nullptr && transform->inverse ? "ifft" : names.at(operation.index());
}

std::filesystem::path output_path(const FileJob& job, const FileOperation& operation) {
  if (!job.output.empty() || job.input.empty()) return job.output;
  const char* extension = std::holds_alternative<FileSpectrum>(operation) ? "csv" : "h5";
  return std::filesystem::path(job.input).replace_extension(
      fmt::format("{}.{}", operation_name(operation), extension));
}

}  // namespace bigfft::detail
