#include "files/open/main_input.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "files/open/opening_line.hpp"
#include "support/text.hpp"

namespace bigfft::detail {

MainInput::MainInput(const FileJob& job, const FileArray& source, AxisOptions options,
                     std::vector<std::string>& warnings)
    : job_(job), options_(std::move(options)) {
  options_.dims = job.dims;
  options_.axes = job.axes;
  if (job.assumed_type) {
    shape_ = stored_dims(options_);
    type_ = *job.assumed_type;
  } else {
    open(source, warnings);
  }
  metadata_.axes.resize(shape_.size());
  if (!job.axis_names.empty())
    options_.axes = axes_named(metadata_or("`axes` as numbers"), job.axis_names, label_);
  options_.defaults = default_axes(metadata_, shape_);
  if (job.precision) type_ = type_with(is_complex(type_), job.precision == Precision::float64);
  if (job.missing && !is_double(type_) && std::isinf(static_cast<float>(*job.missing)))
    throw InvalidArgument("`missing` is too large for single precision; use `precision` double");
}

void MainInput::open(const FileArray& source, std::vector<std::string>& warnings) {
  ArrayQuery query = query_of(job_, source);
  format_ = format_of(query);
  if (query.raw) options_.dims.clear();
  if (!options_.dims.empty()) query.fits = [this](const Shape& shape) { return fits_dims(shape, options_); };
  const ChosenArray& array = array_.emplace(query);
  label_ = array.label();
  shape_ = array.shape();
  type_ = type_with(array.number().complex, !array.number().suits_single_precision());
  try {
    metadata_ = array.metadata();
  } catch (const InvalidArgument& error) {
    metadata_fault_ = error.what();
    metadata_ = array.metadata(warnings);
  }
}

const formats::Metadata& MainInput::metadata_or(const char* instead) const {
  if (metadata_fault_.empty()) return metadata_;
  throw InvalidArgument(fmt::format("cannot read the metadata of {}: {}; to do without it, give {}", label_,
                                    metadata_fault_, instead));
}

AxisChoice& MainInput::choose(const AxisOptions& options) {
  chose_default_axes_ = options.axes.empty() && options.dims.empty();
  if (chose_default_axes_) metadata_or("`axes` as numbers");
  choice_ = choose_axes(shape_, options, label_);
  if (choice_.shape != shape_) metadata_.axes.assign(choice_.shape.size(), {});
  if (options.resize && job_.dims.size() == choice_.axes.size())
    check_list({job_.dims.begin(), job_.dims.end()}, "dims");
  return choice_;
}

void MainInput::check_list(const std::vector<double>& list, const std::string& parameter) const {
  if (list.size() <= 1) return;
  const bool has_one_for_each = list.size() == choice_.axes.size();
  blame_labels_unless(has_one_for_each, fmt::format("`{}` with {} values", parameter, list.size()));
  const bool varies = std::ranges::adjacent_find(list, std::not_equal_to()) != list.end();
  const std::vector<int>& given = options_.axes;
  if (!has_one_for_each || !varies || given.empty() ||
      std::ranges::is_sorted(checked_axes(given, choice_.shape)))
    return;
  throw InvalidArgument(
      fmt::format("`{}` is ambiguous: it could follow `axes` {} or the array's own order; list the axes in "
                  "ascending order, as the array has them",
                  parameter, fmt::join(given, ",")));
}

void MainInput::blame_labels_unless(bool suits, const std::string& what) const {
  if (suits || !chose_default_axes_ ||
      std::ranges::count(shape_, 1) + std::ssize(choice_.axes) >= std::ssize(shape_))
    return;
  throw InvalidArgument(
      fmt::format("{} does not suit {}, whose labels give it the {}; leave the batches out of it, or name "
                  "the axes with `axes`",
                  what, label_, axes_and_batches_text(metadata_, choice_.shape, choice_.axes)));
}

std::string MainInput::summary(Type working) const {
  return fmt::format("{} ({} {}), {}", label_, shape_text(choice_.shape),
                     array_ ? array_->number().name() : name_of(working),
                     axes_and_batches_text(metadata_, choice_.shape, choice_.axes));
}

}  // namespace bigfft::detail
