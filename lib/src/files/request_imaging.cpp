#include "files/request_imaging.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <string_view>
#include <utility>

#include "geometry/copy.hpp"
#include "recipes/deconvolution.hpp"
#include "support/text.hpp"

namespace bigfft::detail {
namespace {

/// The prepared PSF, which stands in for its file.
class PreparedPsf : public InputArray {
 public:
  PreparedPsf(std::unique_ptr<InputArray> file, Array array, Index measured_values)
      : file_(std::move(file)), array_(std::move(array)), measured_values_(measured_values) {}

  Shape grain() const override { return Shape(array_.shape.size(), 1); }
  /// Preparing it takes two copies in double precision. A little is lost in the size of the process.
  Index reader_bytes() const override {
    const Index values = std::max(measured_values_, product(array_.shape));
    return std::max<Index>(0, 2 * values * Index{sizeof(double)} - 8 * MiB);
  }
  std::string identity() const override {
    const std::string_view bytes(static_cast<const char*>(array_.values.get()), array_.bytes());
    return fmt::format("{} prepared {:x}", file_->identity(), std::hash<std::string_view>()(bytes));
  }
  std::vector<std::string> files() const override { return file_->files(); }
  std::unique_ptr<Source> open(int /*readers*/) const override {
    auto* values = static_cast<std::byte*>(const_cast<void*>(array_.values.get()));
    return std::make_unique<Copier>(dense_view(values, array_.type, box_of(array_.shape)));
  }

 private:
  class Copier : public Source {
   public:
    explicit Copier(View values) : values_(std::move(values)) {}

    Pieces read(const View& buffer) override {
      if (buffer.box.size() > 0) copy(values_.part(buffer.box), buffer);
      return {buffer};
    }

   private:
    View values_;
  };

  std::unique_ptr<InputArray> file_;
  Array array_;
  Index measured_values_;
};

/// The PSF's axes that stand for the field's, or for its transformed ones. A file may have further axes of
/// length 1, such as a hyperstack's one channel.
std::vector<int> axes_of_psf(const Shape& shape, const Field& field) {
  std::vector<int> all;
  std::vector<int> long_ones;
  for (int axis = 0; axis < std::ssize(shape); ++axis) {
    all.push_back(axis);
    if (shape[axis] > 1) long_ones.push_back(axis);
  }
  return long_ones.size() == field.axes.size() ? long_ones : all;
}

/// For each axis of the field, its step in cells of the PSF. It is 1 unless both files give one.
std::vector<double> steps_in_psf(const Field& field, const formats::Metadata& image,
                                 const std::vector<formats::Axis>& psf) {
  std::vector<int> axes = field.axes;
  std::ranges::sort(axes);
  std::vector<double> steps(field.shape.size(), 1);
  for (std::size_t i = 0; i < axes.size(); ++i) {
    const formats::Axis& own = image.axes.at(axes[i]);
    const auto other = psf.at(psf.size() == steps.size() ? axes[i] : i).in_unit(own.unit);
    if (!own.step || !other || !other->step || own.has_step(*other->step, own.unit)) continue;
    if (const double step = std::abs(*own.step / *other->step); std::isnormal(step)) steps[axes[i]] = step;
  }
  return steps;
}

}  // namespace

ChosenArray second_array(const FileJob& job, const std::filesystem::path& file, const std::string& dataset,
                         const ChosenArray& first, std::vector<std::string>& warnings) {
  ArrayQuery query = query_of(job);
  query.file = file;
  query.name = dataset;
  query.option = "--with-dataset";
  ChosenArray second(query, warnings);
  if (second.shape() != first.shape()) {
    throw InvalidArgument(
        fmt::format("{} has the shape {}, and {} the shape {}; resample or crop one to the other's",
                    first.label(), shape_text(first.shape()), second.label(), shape_text(second.shape())));
  }
  return second;
}

std::vector<int> changed_axes(const Shape& from, const Shape& to) {
  std::vector<int> axes;
  for (int axis = 0; from.size() == to.size() && axis < std::ssize(from); ++axis) {
    if (from[axis] != to[axis] || (axes.empty() && axis + 1 == std::ssize(from))) axes.push_back(axis);
  }
  return axes;
}

Shape resampled_shape(const Field& field, const Shape& lengths, const std::string& label) {
  if (lengths.size() == field.shape.size()) return lengths;
  if (lengths.size() != field.axes.size()) {
    throw InvalidArgument(fmt::format(
        "--dims {} does not suit {}, whose shape is {}; give a length for each axis, or for each of --axes",
        shape_text(lengths), label, shape_text(field.shape)));
  }
  Shape shape = field.shape;
  for (std::size_t i = 0; i < lengths.size(); ++i) shape[field.axes[i]] = lengths[i];
  return shape;
}

std::unique_ptr<InputArray> plan_deconvolution(Request& request, const Field& field,
                                               const formats::Metadata& metadata, const ChosenArray& psf,
                                               const FileDeconvolution& given) {
  const std::vector<int> axes = axes_of_psf(psf.shape(), field);
  Deconvolution deconvolution{nullptr, {}, given.iterations, given.boundary};
  for (const int axis : axes) deconvolution.psf_shape.push_back(psf.shape()[axis]);
  Psf values(checked_psf_shape(field, deconvolution));
  if (psf.number().complex)
    throw InvalidArgument(fmt::format("the PSF {} is complex; it must be real", psf.label()));
  // A dry run reads it too, as its values can change the plan.
  auto file = psf.input({.shape = values.shape, .type = Type::float64, .is_kernel = true}, request.warnings);
  const Box all = box_of(values.shape);
  file->open(1)->read(dense_view(reinterpret_cast<std::byte*>(values.values.data()), Type::float64, all));

  std::vector<std::string> changes;
  if (!given.psf_as_is) {
    const formats::Metadata described = psf.metadata(request.warnings);
    std::vector<formats::Axis> grid;
    grid.reserve(axes.size());
    for (const int axis : axes) grid.push_back(described.axes.at(axis));
    changes = prepare_psf(values, steps_in_psf(field, metadata, grid));
  }
  if (std::ranges::min(values.values) < 0) changes.emplace_back("set to 0 where negative");
  if (!changes.empty()) request.choices.push_back(fmt::format("PSF {}", fmt::join(changes, ", ")));
  request.job = deconvolution_job(field, deconvolution, std::move(values));
  return std::make_unique<PreparedPsf>(std::move(file), request.job.input_array(1), all.size());
}

}  // namespace bigfft::detail
