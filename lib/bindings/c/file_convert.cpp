#include "file_convert.hpp"

#include "convert.hpp"

namespace bigfft::c {
namespace {

std::string text(const char* given, const char* otherwise = "") {
  return given == nullptr ? otherwise : given;
}

FileTransform to_transform(const bigfft_file_operation& given) {
  if (given.gaussian || given.lowpass || given.highpass || given.kernel || given.function || given.bins ||
      given.plot || given.ends || given.stencil || given.screening != 0 || given.sigmas || given.order ||
      given.iterations || given.resampled_shape || given.kernel_dataset || boundary_of(given) ||
      given.window || given.max_frequency || given.with || given.with_dataset || given.phase)
    throw InvalidArgument("the operation has members that a transform does not take; set its kind");
  FileTransform transform{
      .inverse = given.inverse,
      .real = given.real,
      .full = given.full,
      .resize = given.resize,
      .shift = optional(given.shift),
      .verify = given.verify,
      .kinds = enumerators(list(given.kinds, given.kind_count, "kinds"), Kind::dst4, "one of kinds")};
  if (given.norm != nullptr) transform.norm = enumerator(*given.norm, Norm::forward, "norm");
  return transform;
}

}  // namespace

FileJob to_job(const bigfft_file_job* job) {
  const bigfft_file_job& given = required(job, "job");
  FileJob result{.input = &required(given.input, "input"),
                 .dataset = text(given.dataset),
                 .output = text(given.output),
                 .output_dataset = text(given.output_dataset, ""),
                 .force = given.force,
                 .dims = list(given.dims, given.dim_count, "dims"),
                 .axes = list(given.axes, given.axis_count, "axes"),
                 .spacing = list(given.spacing, given.spacing_count, "spacing"),
                 .missing = optional(given.missing),
                 .scratch = text(given.scratch),
                 .resume = given.resume,
                 .preview = text(given.preview),
                 .dry_run = given.dry_run,
                 .select = text(given.select),
                 .as_complex = given.as_complex,
                 .stored_as = text(given.stored_as),
                 .offset = given.offset,
                 .spacing_from_file = given.spacing_from_file,
                 .output_type = text(given.output_type)};
  if (const int precision = enumerator<int>(given.precision, BIGFFT_PRECISION_DOUBLE, "precision")) {
    result.precision = precision == BIGFFT_PRECISION_SINGLE ? Precision::float32 : Precision::float64;
  }
  if (given.on_message != nullptr) {
    result.on_message = [given](const std::string& message) {
      given.on_message(message.c_str(), given.user);
    };
  }
  return result;
}

FileOperation to_file_operation(const bigfft_file_operation* operation) {
  const bigfft_file_operation given = or_default(operation);
  switch (given.kind) {
    case BIGFFT_FILE_TRANSFORM:
      return to_transform(given);
    case BIGFFT_FILTER:
      return to_filter(given);
    case BIGFFT_RESAMPLING:
      return to_resampling(given);
    case BIGFFT_POISSON:
      return to_poisson(given);
    case BIGFFT_CONVOLUTION:
      return FileConvolution{.kernel = &required(given.kernel, "kernel"),
                             .kernel_dataset = text(given.kernel_dataset),
                             .boundary = boundary_of(given).value_or(Boundary::zero)};
    case BIGFFT_OPERATOR:
      return to_operator(given.function, given.user);
    case BIGFFT_FILE_SPECTRUM:
      return FileSpectrum{given.bins,
                          text(given.plot),
                          enumerator(given.window, Window::hann, "window"),
                          optional(given.max_frequency),
                          text(given.with),
                          text(given.with_dataset)};
    case BIGFFT_DECONVOLUTION:
      return FileDeconvolution{&required(given.kernel, "kernel"), text(given.kernel_dataset),
                               given.iterations, boundary_of(given).value_or(Boundary::reflect)};
    case BIGFFT_FILE_CORRELATION:
      return FileCorrelation{text(given.with), text(given.with_dataset), given.phase};
    default:
      throw InvalidArgument("kind is not set to one of its BIGFFT_ constants");
  }
}

TestVolume to_volume(const bigfft_test_volume* volume) {
  const bigfft_test_volume& given = required(volume, "volume");
  return {.output = &required(given.output, "output"),
          .output_dataset = text(given.output_dataset, ""),
          .force = given.force,
          .shape = list(given.shape, given.rank, "shape"),
          .type = to_type(given.type, "type"),
          .seed = given.seed};
}

}  // namespace bigfft::c
