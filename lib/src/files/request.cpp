#include "files/request.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "files/request_axes.hpp"
#include "files/request_imaging.hpp"
#include "files/request_input.hpp"
#include "files/request_kinds.hpp"
#include "files/request_metadata.hpp"
#include "files/request_options.hpp"
#include "files/request_output.hpp"
#include "recipes/parts.hpp"
#include "recipes/recipes.hpp"
#include "support/text.hpp"

namespace bigfft::detail {
namespace {

using formats::SpectrumAttributes;

Type type_with(bool complex, bool wide) {
  const Type real = wide ? Type::float64 : Type::float32;
  return complex ? complex_of(real) : real;
}

void check_is_field(const ChosenArray& dataset, const FileOperation& operation) {
  if (!formats::is_spectrum(dataset.stored())) return;
  throw InvalidArgument(
      fmt::format("{} is a spectrum that bigfft wrote, and {} takes a field; give the original, or transform "
                  "back with --inverse",
                  dataset.label(), operation_name(operation)));
}

/// Builds a request in three stages: open the input, plan the operation, then describe both.
class Resolver {
 public:
  Resolver(const FileJob& job, const FileOperation& operation) : job_(job), operation_(operation) {}

  Request resolve() && {
    const auto* transform = std::get_if<FileTransform>(&operation_);
    axis_options_ = {job_.dims, job_.axes, transform != nullptr && transform->resize,
                     transform != nullptr && transform->real,
                     transform != nullptr ? kinds_after_last_dft(transform->kinds) : 0};
    job_.assumed_type ? assume_input(*job_.assumed_type) : open_input();
    if (job_.precision) type_ = type_with(is_complex(type_), job_.precision == Precision::float64);
    if (job_.missing && !is_double(type_) && std::isinf(static_cast<float>(*job_.missing))) {
      throw InvalidArgument("--missing is too large for single precision; use --precision double");
    }
    std::visit([this](const auto& operation) { plan(operation); }, operation_);
    finish();
    return std::move(request_);
  }

 private:
  void assume_input(Type type) {
    label_ = "an assumed array";
    shape_ = stored_dims(axis_options_);
    type_ = type;
    type_name_ = name_of(type);
  }

  void open_input() {
    ArrayQuery query = query_of(job_);
    format_ = format_of(query);
    if (query.raw) axis_options_.dims.clear();
    if (!axis_options_.dims.empty())
      query.fits = [this](const Shape& shape) { return fits_dims(shape, axis_options_); };
    dataset_.emplace(query, request_.warnings);
    label_ = dataset_->label();
    shape_ = dataset_->shape();
    metadata_ = dataset_->metadata(request_.warnings);
    type_ = type_with(dataset_->number().complex, !dataset_->number().suits_single_precision());
    type_name_ = dataset_->number().name();
  }

  void choose(const AxisOptions& options) {
    choice_ = choose_axes(shape_, options, label_);
    if (choice_.shape != shape_ || !dataset_) metadata_.axes.assign(choice_.shape.size(), {});
    if (!choice_.warning.empty()) request_.warnings.push_back(choice_.warning);
  }

  void plan(const FileTransform& transform) {
    SpectrumAttributes spectrum = transform.inverse ? choose_inverse(transform) : choose_forward(transform);
    spectrum.norm = transform.norm.value_or(spectrum.norm);
    spectrum.shifted = transform.shift.value_or(spectrum.shifted);
    spectrum.axes = choice_.axes;
    if (transform.kinds.size() > 1) check_ascending(job_.axes, choice_.shape, "--kind");
    if (spectrum.kinds.empty()) spectrum.kinds = for_each_axis(transform.kinds, choice_.axes.size(), "kinds");
    kinds_ = spectrum.kinds;
    const bool has_dft = spectrum.last_dft() >= 0;
    if (!has_dft) check_without_dft(transform);
    spectrum.half &= has_dft;
    spectrum.field_shape = choice_.shape;
    for (std::size_t i = 0; i < choice_.axes.size(); ++i)
      spectrum.field_shape[choice_.axes[i]] = choice_.lengths[i];

    request_.job = transform_job({.shape = spectrum.field_shape,
                                  .type = has_dft ? type_with(!spectrum.half, is_double(type_)) : type_,
                                  .axes = spectrum.axes,
                                  .direction = transform.inverse ? Direction::inverse : Direction::forward,
                                  .norm = spectrum.norm,
                                  .resize_from = transform.resize ? choice_.shape : Shape{},
                                  .kinds = spectrum.kinds},
                                 spectrum.shifted);
    if (!transform.inverse) output_spectrum_ = spectrum;
    // The metadata of a spectrum is its field's, so it only holds on the way there and straight back.
    const auto recorded = transform.inverse && dataset_ ? dataset_->spectrum() : std::nullopt;
    const bool returns =
        recorded && recorded->axes == spectrum.axes && recorded->field_shape == spectrum.field_shape;
    if (transform.inverse ? !returns : dataset_ && formats::is_spectrum(dataset_->stored())) metadata_ = {};
    verifies_ = transform.verify;
  }

  /// These two choose the axes, and return the kind of spectrum with its default norm and shift.
  SpectrumAttributes choose_forward(const FileTransform& transform) {
    choose(axis_options_);
    if (dataset_ && formats::is_spectrum(dataset_->stored())) {
      request_.warnings.push_back(
          fmt::format("{} is already a spectrum; --inverse would give its field back", label_));
    }
    return {.half = !is_complex(type_) && !transform.full};
  }

  SpectrumAttributes choose_inverse(const FileTransform& transform) {
    std::optional<SpectrumAttributes> recorded = dataset_ ? dataset_->spectrum() : std::nullopt;
    if (!recorded) {
      choose(axis_options_);
      return {.half = transform.real};
    }
    if (recorded->last_dft() < 0) check_without_dft(transform);
    if (transform.real && !recorded->half) {
      throw InvalidArgument(
          fmt::format("--real is for a half spectrum, but {} is a full one; leave it out", label_));
    }
    const int halved = recorded->half ? recorded->axes[recorded->last_dft()] : -1;
    AxisOptions options = axis_options_;
    if (options.axes.empty() && (options.dims.empty() || options.dims.size() == recorded->axes.size())) {
      options.axes = recorded->axes;
    }
    // An inverse that leaves the halved axis out is only part of the way back, so it stays complex.
    const auto is_halved = [&](int axis) { return axis == halved || axis + std::ssize(shape_) == halved; };
    options.half = transform.real ||
                   (recorded->half && (options.axes.empty() || std::ranges::any_of(options.axes, is_halved)));
    options.after_halved = kinds_after_last_dft(recorded->kinds);
    choose(options.dims.empty() && options.half ? AxisOptions{.axes = options.axes} : options);
    recorded->kinds = recorded_kinds(*recorded, choice_.axes, transform, label_);
    recorded->axes = choice_.axes;
    const int last_dft = std::max(0, recorded->last_dft());
    if (options.dims.empty() && options.half) choice_.lengths[last_dft] = recorded->field_shape[halved];
    if (options.half && choice_.axes[last_dft] != halved) {
      throw InvalidArgument(
          fmt::format("{} is halved along axis {}, which must be the highest of a real inverse, not {}; "
                      "leave out --axes and --dims",
                      label_, halved, choice_.axes[last_dft]));
    }
    recorded->half = options.half;
    return *recorded;
  }

  Field choose_field() {
    if (dataset_) check_is_field(*dataset_, operation_);
    choose(axis_options_);
    if (job_.spacing.size() > 1 && job_.spacing.size() != choice_.axes.size()) {
      throw InvalidArgument(fmt::format("--spacing has {} steps; give one, or one for each of the axes {}",
                                        job_.spacing.size(), fmt::join(choice_.axes, ",")));
    }
    if (job_.spacing_from_file) spacing_ = spacing_in(metadata_, choice_.axes, label_, request_.warnings);
    return {.shape = choice_.shape,
            .type = type_,
            .axes = choice_.axes,
            .spacing = spacing_,
            .whole_axes = job_.whole_axes};
  }

  void plan(const Filter& filter) { request_.job = operation_job(choose_field(), filter); }

  void plan(const Poisson& poisson) {
    request_.job = operation_job(choose_field(), poisson);
    if (poisson.boundary.size() > 1) check_ascending(job_.axes, choice_.shape, "--boundary");
  }

  void plan(const Operator& function) {
    request_.job = operation_job(choose_field(), function);
    function_type_ = function.target_type().name();
  }

  /// Two arrays are both read in a type that holds either.
  Field choose_field_with(const std::filesystem::path& file, const std::string& name) {
    Field field = choose_field();
    if (file.empty() && name.empty()) return field;
    if (!dataset_) throw InvalidArgument("--with needs --in");
    const ChosenArray second =
        second_array(job_, file.empty() ? job_.input : file, name, *dataset_, request_.warnings);
    check_is_field(second, operation_);
    if (second.shape() == field.shape) compare_steps(metadata_, field.axes, second, request_.warnings);
    field.type = type_with(is_complex(type_) || second.number().complex,
                           is_double(type_) || !(job_.precision || second.number().suits_single_precision()));
    second_ = second.input(
        {.shape = field.shape, .type = field.type, .missing = job_.missing, .only_planning = job_.dry_run},
        request_.warnings);
    return field;
  }

  void plan(const FileSpectrum& spectrum) {
    const Field field = choose_field_with(spectrum.with, spectrum.with_dataset);
    request_.job =
        spectrum_job(field, {spectrum.bins, spectrum.window, spectrum.max_frequency, second_ != nullptr});
  }

  void plan(const FileCorrelation& correlation) {
    const Field field = choose_field_with(correlation.with, correlation.with_dataset);
    request_.job = correlation_job(field, {correlation.phase}, second_ == nullptr);
  }

  void plan(const Resampling& resampling) {
    if (job_.axes.empty() && job_.dims.empty()) axis_options_.axes = changed_axes(shape_, resampling.shape);
    const Field field = choose_field();
    const Shape shape = resampled_shape(field, resampling.shape, label_);
    request_.job = operation_job(field, Resampling{shape, resampling.boundary});
    rescale_steps(metadata_, field.shape, shape);
  }

  void plan(const FileDeconvolution& given) {
    const Field field = choose_field();
    const ChosenArray psf({given.psf, given.psf_dataset, "--psf-dataset"}, request_.warnings);
    check_is_field(psf, operation_);
    second_ = plan_deconvolution(request_, field, metadata_, psf, given);
  }

  void plan(const FileConvolution& convolution) {
    const Field field = choose_field();
    const ChosenArray kernel({convolution.kernel, convolution.kernel_dataset, "--kernel-dataset"},
                             request_.warnings);
    check_is_field(kernel, operation_);
    request_.job =
        operation_job(field, Convolution{.kernel_shape = kernel.shape(),
                                         .kernel_type = type_with(kernel.number().complex, is_double(type_)),
                                         .boundary = convolution.boundary});
    compare_steps(metadata_, field.axes, kernel, request_.warnings);
    second_ = kernel.input({.shape = request_.job.input_array(1).shape,
                            .type = request_.job.input_array().type,
                            .is_kernel = true,
                            .only_planning = job_.dry_run},
                           request_.warnings);
  }

  void finish() {
    // It runs once, so nothing is worth keeping.
    for (Array& array : request_.job.arrays) array.constant = false;
    const Type type = request_.job.input_array().type;
    std::unique_ptr<InputArray>& input = request_.inputs.emplace_back();
    if (dataset_) {
      input = dataset_->input(
          {.shape = choice_.shape, .type = type, .missing = job_.missing, .only_planning = job_.dry_run},
          request_.warnings);
    }
    if (second_) request_.inputs.push_back(std::move(second_));
    request_.result = {.output = output_path(job_, operation_, format_),
                       .input_shape = choice_.shape,
                       .axes = choice_.axes,
                       .lengths = choice_.lengths,
                       .input_type = type,
                       .kinds = kinds_};
    request_.output_is_spectrum = output_spectrum_.has_value();
    request_.output_is_shifted = output_spectrum_ && output_spectrum_->shifted;
    if (!request_.job.outputs.empty())
      plan_output(request_.job.output_array().shape, request_.job.output_array().type);
    if (job_.assumed_type) type_name_ = name_of(request_.job.input_array().type);
    request_.summary = fmt::format("{} ({} {}), {} {}", label_, shape_text(choice_.shape), type_name_,
                                   choice_.axes.size() == 1 ? "axis" : "axes", fmt::join(choice_.axes, ","));
    if (job_.spacing_from_file) {
      const std::string unit = common_unit(metadata_, choice_.axes).value_or("");
      request_.summary +=
          fmt::format(", spacing {:.8g}{}{:.40}", fmt::join(spacing_, ","), unit.empty() ? "" : " ", unit);
    }
    request_.fingerprint = fingerprint();
  }

  void plan_output(const Shape& shape, Type type) {
    request_.output = describe_output({.path = request_.result.output,
                                       .name = job_.output_dataset,
                                       .shape = shape,
                                       .number = formats::number_of(type),
                                       .metadata = metadata_after(operation_, metadata_, choice_.axes),
                                       .spectrum = output_spectrum_},
                                      job_.output_type, request_.warnings);
    request_.writer_bytes = request_.output->writer_bytes(type);
    const formats::NumberFormat& stored = request_.output->description().number;
    if (verifies_ && stored.stored_digits < formats::number_of(type).stored_digits)
      throw InvalidArgument(
          fmt::format("--verify cannot check a result that is rounded to {}", stored.name()));
  }

  std::string fingerprint() const {
    std::string text =
        fmt::format("{}from {} missing {} to {} {}", request_.job.text(), shape_text(choice_.shape),
                    job_.missing.value_or(NAN), job_.output_dataset, function_type_);
    if (request_.output) text += " as " + request_.output->description().number.name();
    if (job_.as_complex) text += " from pairs";
    if (!job_.stored_as.empty()) text += fmt::format(" from {} at {}", job_.stored_as, job_.offset);
    for (const auto& input : request_.inputs) text += input ? '\n' + input->identity() : "";
    return text;
  }

  const FileJob& job_;
  const FileOperation& operation_;
  AxisOptions axis_options_;

  std::optional<ChosenArray> dataset_;  ///< Nothing for an assumed type.
  const formats::Format* format_ = nullptr;
  formats::Metadata metadata_;
  std::vector<double> spacing_ = job_.spacing;
  bool verifies_ = false;
  std::string label_;
  std::string type_name_;  ///< As stored.
  Shape shape_;            ///< As stored.
  Type type_{};            ///< Real or complex as stored, in the working precision.

  AxisChoice choice_;
  std::vector<Kind> kinds_;
  std::optional<SpectrumAttributes> output_spectrum_;
  std::unique_ptr<InputArray> second_;  ///< A kernel, a PSF or a second field.
  std::string function_type_;           ///< All that tells two operators apart.
  Request request_;
};

}  // namespace

Request resolve(const FileJob& job, const FileOperation& operation) {
  check_options(job, operation);
  try {
    return Resolver(job, operation).resolve();
  } catch (const std::filesystem::filesystem_error& error) {
    throw InvalidArgument(error.what());
  }
}

}  // namespace bigfft::detail
