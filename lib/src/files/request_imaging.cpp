#include "files/request_imaging.hpp"
#include "files/request_metadata.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <span>

#include "support/text.hpp"

namespace bigfft::detail {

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

PsfSums sums_of_psf(const InputArray& psf, const Array& array, const Shape& image) {
  const Shape tile = bounding(run_shape(array.shape, 64 * KiB), psf.grain());
  std::vector<double> memory(product(tile));
  const Tiling tiles(box_of(array.shape), tile);
  const std::unique_ptr<Source> source = psf.open(1);
  PsfSums sums(array.shape, image);
  for (Index index = 0; index < tiles.count(); ++index)
    sums.add(source->read(dense_view(reinterpret_cast<std::byte*>(memory.data()), array.type, tiles[index]))
                 .at(0));
  return sums;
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

Pieces NegativeWatch::read(const View& buffer) {
  Pieces pieces = source_.read(buffer);
  for (const View& piece : pieces) {
    with_precision(piece.type, [&]<class Real>(Real) {
      const std::span values(reinterpret_cast<const Real*>(piece.data), piece.box.size());
      if (!saw_any_ && std::ranges::any_of(values, [](Real value) { return value < 0; })) saw_any_ = true;
    });
  }
  return pieces;
}

std::unique_ptr<InputArray> plan_deconvolution(Request& request, const Field& field,
                                               const formats::Metadata& metadata, const ChosenArray& psf,
                                               const FileDeconvolution& given) {
  const Deconvolution deconvolution{nullptr, psf.shape(), given.iterations, given.boundary};
  request.job = deconvolution_job(field, deconvolution, PsfSums::unread());
  if (psf.number().complex)
    throw InvalidArgument(fmt::format("the PSF {} is complex; it must be real", psf.label()));
  compare_steps(metadata, field.axes, psf, request.warnings);
  const Array array = request.job.input_array(1);
  // A dry run reads it too, as its values can change the plan.
  auto values = psf.input({.shape = array.shape, .type = array.type, .is_kernel = true}, request.warnings);
  const PsfSums sums = sums_of_psf(*values, array, field.shape);
  request.job = deconvolution_job(field, deconvolution, sums);
  request.drops_negatives = true;
  if (sums.negative() < 0)
    request.warnings.push_back(fmt::format("the PSF {} has negative values, which count as 0", psf.label()));
  return values;
}

}  // namespace bigfft::detail
