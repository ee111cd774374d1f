#include "files/request_options.hpp"

#include <fmt/format.h>

#include <array>
#include <cmath>

#include "geometry/box.hpp"

namespace bigfft::detail {
namespace {

void refuse_if(bool wrong, const char* message) {
  if (wrong) throw InvalidArgument(message);
}

void check_input(const FileJob& job) {
  if (!job.dims.empty()) check_shape(job.dims, "shape in --dims");
  refuse_if(job.missing && !std::isfinite(*job.missing), "--missing must be a finite number");
  refuse_if(!job.axes.empty() && !job.axis_names.empty(), "a job has axes or axis_names, not both");
  if (!job.assumed_type) return refuse_if(job.input.empty(), "there is no input; name a file with --in");
  refuse_if(!job.input.empty(), "--type is for a plan without --in; an input has a type of its own");
  refuse_if(!job.dry_run, "--type is only for a plan; to compute, name a file with --in");
  refuse_if(job.dims.empty(), "a plan needs --in, or --dims with --type");
  refuse_if(!job.dataset.empty(), "--dataset needs --in");
  refuse_if(job.missing.has_value(), "--missing needs --in");
  refuse_if(!job.select.empty() || job.as_complex || !job.stored_as.empty() || job.offset != 0 ||
                job.spacing_from_file,
            "--select, --as-complex, --stored-as, --offset and --spacing auto need --in");
}

void check_transform(const FileJob& job, const FileTransform& transform) {
  refuse_if(transform.real && !transform.inverse,
            "--real needs --inverse; a forward transform takes real input as it is");
  refuse_if(transform.full && transform.inverse,
            "--full is for a forward transform; leave it out with --inverse");
  refuse_if(transform.resize && job.dims.empty(), "--resize needs --dims, the shape to crop or pad to");
  refuse_if(transform.resize && !job.stored_as.empty(),
            "--resize does not apply to raw values, whose --dims is their shape; crop them with --select");
  refuse_if(transform.resize && job.assumed_type,
            "--resize needs --in; without it, --dims alone gives the shape");
  refuse_if(!job.spacing.empty() || job.spacing_from_file,
            "--spacing does not affect a transform; it is for filter, poisson and spectrum");
}

}  // namespace

void check_options(const FileJob& job, const FileOperation& operation) {
  check_input(job);
  if (const auto* transform = std::get_if<FileTransform>(&operation)) check_transform(job, *transform);
  if (const auto* convolution = std::get_if<FileConvolution>(&operation)) {
    refuse_if(convolution->kernel.empty(), "there is no kernel; name a file with --kernel");
    refuse_if(!job.spacing.empty() || job.spacing_from_file,
              "--spacing does not affect a convolution; it is for filter, poisson and spectrum");
  }
  if (const auto* deconvolution = std::get_if<FileDeconvolution>(&operation))
    refuse_if(deconvolution->psf.empty(), "there is no PSF; name a file with --psf");
  const bool ignores_spacing = std::holds_alternative<FileDeconvolution>(operation) ||
                               std::holds_alternative<FileCorrelation>(operation) ||
                               std::holds_alternative<Resampling>(operation);
  refuse_if(ignores_spacing && (!job.spacing.empty() || job.spacing_from_file),
            "--spacing does not affect this operation; it is for filter, poisson and spectrum");
  refuse_if(std::holds_alternative<FileSpectrum>(operation) && job.output_dataset != FileJob{}.output_dataset,
            "--out-dataset does not apply to a power spectrum, which is written as CSV");
  refuse_if(std::holds_alternative<FileSpectrum>(operation) && !job.output_type.empty(),
            "--out-type does not apply to a power spectrum, which is written as CSV");
  refuse_if(job.spacing_from_file && !job.spacing.empty(), "--spacing is either auto or numbers, not both");
  check_dataset_name(job.output_dataset);
  for (const double step : job.spacing) {
    refuse_if(!(std::isfinite(step) && step > 0), "each step in --spacing must be a finite number above 0");
  }
}

const char* operation_name(const FileOperation& operation) {
  constexpr std::array names{"fft",      "filter",     "poisson",   "convolve", "operator",
                             "spectrum", "deconvolve", "correlate", "resample"};
  static_assert(names.size() == std::variant_size_v<FileOperation>);
  const auto* transform = std::get_if<FileTransform>(&operation);
  return transform != nullptr && transform->inverse ? "ifft" : names.at(operation.index());
}

void check_dataset_name(const std::string& dataset) {
  constexpr std::size_t longest_dataset_name = 1024;
  const auto refuse = [&](const std::string& fault) {
    throw InvalidArgument(fmt::format(
        "--out-dataset '{:.80}' {}; give a path such as /data or /scan/spectrum", dataset, fault));
  };
  if (dataset.empty() || dataset.back() == '/') refuse("does not end in a name");
  if (dataset.size() > longest_dataset_name)
    refuse(fmt::format("is over {} bytes long", longest_dataset_name));
  if (dataset.find('\0') != std::string::npos) refuse("holds a null character");
  for (const auto& part : std::filesystem::path(dataset)) {
    if (part == "." || part == "..") refuse("has '.' or '..' as a name");
  }
}

}  // namespace bigfft::detail
