#include "files/request.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <functional>

#include "files/defaults.hpp"
#include "files/opening_line.hpp"
#include "files/request_axes.hpp"
#include "files/request_imaging.hpp"
#include "files/request_input.hpp"
#include "files/request_kinds.hpp"
#include "files/request_metadata.hpp"
#include "files/request_options.hpp"
#include "files/request_output.hpp"
#include "recipes/filter.hpp"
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

bool takes_spacing_from_file(const FileJob& job, const FileOperation& operation) {
  return job.spacing.empty() && (job.spacing_from_file || std::holds_alternative<Poisson>(operation) ||
                                 std::holds_alternative<FileSpectrum>(operation));
}

/// The option that the job leaves to its input's metadata. Null if there is none.
const char* option_left_to_file(const FileJob& job, const FileOperation& operation) {
  const auto* filter = std::get_if<Filter>(&operation);
  const auto* resampling = std::get_if<Resampling>(&operation);
  if (job.axes.empty() && job.dims.empty()) return "--axes as numbers";
  if (takes_spacing_from_file(job, operation)) return "--spacing as numbers";
  const bool lacks_boundary =
      (filter != nullptr && !filter->boundary) || (resampling != nullptr && !resampling->boundary);
  return lacks_boundary ? "--boundary" : nullptr;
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
    if (!job_.axis_names.empty()) axis_options_.axes = axes_named(metadata_, job_.axis_names, label_);
    given_axes_ = axis_options_.axes;
    axis_options_.defaults = default_axes(metadata_, shape_);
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
    metadata_.axes.resize(shape_.size());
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
    metadata_ = read_metadata(*dataset_);
    type_ = type_with(dataset_->number().complex, !dataset_->number().suits_single_precision());
    type_name_ = dataset_->number().name();
  }

  formats::Metadata read_metadata(const ChosenArray& array) {
    const char* option = option_left_to_file(job_, operation_);
    try {
      return option == nullptr ? array.metadata(request_.warnings) : array.metadata();
    } catch (const InvalidArgument& error) {
      throw InvalidArgument(fmt::format("cannot read the metadata of {}: {}; to do without it, give {}",
                                        label_, error.what(), option));
    }
  }

  bool takes_default_axes() const { return axis_options_.axes.empty() && axis_options_.dims.empty(); }

  void choose(const AxisOptions& options) {
    choice_ = choose_axes(shape_, options, label_);
    if (choice_.shape != shape_) metadata_.axes.assign(choice_.shape.size(), {});
    axes_text_ = axes_and_batches_text(metadata_, choice_.shape, choice_.axes);
    if (options.resize) check_order(job_.dims, "--dims");
  }

  template <class Value>
  void check_order(const std::vector<Value>& list, const char* option) const {
    if (list.size() == choice_.axes.size() &&
        std::ranges::adjacent_find(list, std::not_equal_to()) != list.end())
      check_ascending(given_axes_, choice_.shape, option);
  }

  /// For what would suit the axes but for the file's labels, which a general message would not explain.
  void blame_labels_unless(bool suits, const std::string& what) const {
    if (suits || !takes_default_axes() ||
        std::ranges::count(shape_, 1) + std::ssize(choice_.axes) >= std::ssize(shape_))
      return;
    throw InvalidArgument(
        fmt::format("{} does not suit {}, whose labels give it the {}; leave the batches out of it, or name "
                    "the axes with --axes",
                    what, label_, axes_text_));
  }

  template <class Value>
  void check_list(const std::vector<Value>& list, const char* option) const {
    blame_labels_unless(list.size() <= 1 || list.size() == choice_.axes.size(),
                        fmt::format("{} with {} values", option, list.size()));
    check_order(list, option);
  }

  void check_kernel(const ChosenArray& kernel) const {
    check_is_field(kernel, operation_);
    const Shape shape = kernel.shape();
    Shape batches = shape;
    for (const int axis : choice_.axes) {
      if (shape.size() == shape_.size()) batches[axis] = 1;
    }
    blame_labels_unless(shape.size() == choice_.axes.size() || batches == Shape(shape_.size(), 1),
                        fmt::format("the shape {} of {}", shape_text(shape), kernel.label()));
  }

  void plan(const FileTransform& transform) {
    SpectrumAttributes spectrum = transform.inverse ? choose_inverse(transform) : choose_forward(transform);
    spectrum.norm = transform.norm.value_or(spectrum.norm);
    spectrum.shifted = transform.shift.value_or(spectrum.shifted);
    spectrum.axes = choice_.axes;
    check_list(transform.kinds, "--kind");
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
    if (transform.inverse ? !returns : dataset_ && formats::is_spectrum(dataset_->stored()))
      metadata_ = meaning_of(metadata_);
    verifies_ = transform.verify;
  }

  /// These two choose the axes, and return the kind of spectrum with its default norm and shift.
  SpectrumAttributes choose_forward(const FileTransform& transform) {
    choose(axis_options_);
    if (const auto axis = doubtful_axis(metadata_, choice_.shape); axis && takes_default_axes()) {
      std::vector<int> others = choice_.axes;
      std::erase(others, *axis);
      request_.warnings.push_back(
          fmt::format("axis {} has length {} and is transformed too, as in NumPy; if it holds channels, "
                      "--axes {} leaves it out",
                      *axis, shape_[*axis], fmt::join(others, ",")));
    }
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
    if (takes_default_axes()) refuse_doubtful_axis(metadata_, shape_, label_);
    choose(axis_options_);
    check_list(spacing_.steps, "--spacing");
    if (spacing_.steps.size() > 1 && spacing_.steps.size() != choice_.axes.size()) {
      throw InvalidArgument(fmt::format("--spacing has {} steps; give one, or one for each of the axes {}",
                                        spacing_.steps.size(), fmt::join(choice_.axes, ",")));
    }
    const bool from_file = takes_spacing_from_file(job_, operation_);
    if (from_file)
      spacing_ = (job_.spacing_from_file ? spacing_in : default_spacing)(metadata_, choice_.axes, label_);
    if (from_file || !spacing_.steps.empty()) request_.choices.push_back(spacing_text(spacing_));
    return {.shape = choice_.shape,
            .type = type_,
            .axes = choice_.axes,
            .spacing = spacing_.steps,
            .whole_axes = job_.whole_axes};
  }

  /// A sigma for every axis says which are smoothed, whatever the file's labels: those with one above 0.
  void take_axes_from(std::vector<double>& sigmas) {
    std::vector<int>& axes = axis_options_.axes = axes_of_full_list(shape_, sigmas.size());
    if (axes == axis_options_.defaults && axes.size() <= 3) return;
    const bool has_step_for_each = spacing_.steps.size() == axes.size();
    for (std::ptrdiff_t i = std::ssize(axes) - 1; i >= 0 && axes.size() > 1; --i) {
      if (sigmas[i] != 0 && shape_[axes[i]] > 1) continue;
      if (has_step_for_each) spacing_.steps.erase(spacing_.steps.begin() + i);
      sigmas.erase(sigmas.begin() + i);
      axes.erase(axes.begin() + i);
    }
  }

  void plan(Filter filter) {
    if (takes_default_axes()) take_axes_from(filter.sigmas);
    const Field field = choose_field();
    check_list(filter.sigmas, "--gaussian");
    check_cutoffs(field, filter, "--");
    const Boundary boundary = filter.boundary.value_or(default_boundary(metadata_));
    filter.boundary = boundary;
    request_.job = operation_job(field, filter);
    if (field.spacing.empty()) request_.choices.push_back(cells_text(filter, metadata_, field.axes));
    request_.choices.push_back(edges_text(boundary));
  }

  void plan(const Poisson& poisson) {
    const Field field = choose_field();
    check_list(poisson.boundary, "--boundary");
    request_.job = operation_job(field, poisson);
    if (poisson.boundary.empty()) request_.choices.push_back(edges_text(Boundary::wrap));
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
    if (takes_default_axes()) axis_options_.axes = changed_axes(shape_, resampling.shape);
    const Field field = choose_field();
    check_list(resampling.shape, "--dims");
    const Shape shape = resampled_shape(field, resampling.shape, label_);
    const Boundary boundary = resampling.boundary.value_or(default_boundary(metadata_));
    request_.job = operation_job(field, Resampling{shape, boundary});
    rescale_steps(metadata_, field.shape, shape, boundary);
    request_.choices.push_back(edges_text(boundary));
  }

  void plan(const FileDeconvolution& given) {
    const Field field = choose_field();
    const ChosenArray psf({given.psf, given.psf_dataset, "--psf-dataset"}, request_.warnings);
    check_kernel(psf);
    second_ = plan_deconvolution(request_, field, metadata_, psf, given);
    request_.choices.push_back(edges_text(given.boundary));
  }

  void plan(const FileConvolution& convolution) {
    const Field field = choose_field();
    const ChosenArray kernel({convolution.kernel, convolution.kernel_dataset, "--kernel-dataset"},
                             request_.warnings);
    check_kernel(kernel);
    request_.job =
        operation_job(field, Convolution{.kernel_shape = kernel.shape(),
                                         .kernel_type = type_with(kernel.number().complex, is_double(type_)),
                                         .boundary = convolution.boundary});
    compare_steps(metadata_, field.axes, kernel, request_.warnings);
    request_.choices.push_back(edges_text(convolution.boundary));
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
    request_.summary =
        fmt::format("{} ({} {}), {}", label_, shape_text(choice_.shape), type_name_, axes_text_);
    for (const std::string& choice : request_.choices) request_.summary += ", " + choice;
    for (std::string& warning : request_.warnings) warning.insert(0, warning_prefix);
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
  Spacing spacing_{job_.spacing};
  bool verifies_ = false;
  std::string label_;
  std::string type_name_;  ///< As stored.
  Shape shape_;            ///< As stored.
  Type type_{};            ///< Real or complex as stored, in the working precision.

  std::vector<int> given_axes_;  ///< By number or by name, in the order given.
  AxisChoice choice_;
  std::string axes_text_;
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
