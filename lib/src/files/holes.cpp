#include "files/holes.hpp"

#include <fmt/format.h>

#include <array>
#include <cmath>

#include <bigfft/errors.hpp>

#include "execution/scan.hpp"

namespace bigfft::detail {
namespace {

constexpr Index sums_per_batch = 3;

Shape batches_of(Shape shape, const std::vector<int>& axes) {
  for (const int axis : axes) shape.at(axis) = 1;
  return shape;
}

}  // namespace

MeanFilledSource::MeanFilledSource(std::unique_ptr<Source> source, const Array& array,
                                   const std::vector<int>& axes)
    : source_(std::move(source)),
      array_(array),
      batch_strides_(dense_strides(batches_of(array.shape, axes), sums_per_batch)),
      sums_(sums_per_batch * product(batches_of(array.shape, axes))) {
  for (const int axis : axes) batch_strides_[axis] = 0;
}

Index MeanFilledSource::bytes_for(const Array& array, const std::vector<int>& axes) {
  return sums_per_batch * product(batches_of(array.shape, axes)) * Index{sizeof(double)};
}

/// Calls body(cell, sums) with pointers to a cell's first number and to its batch's sums.
template <class Body>
void MeanFilledSource::for_each_cell(const View& values, const Body& body) {
  if (values.box.size() == 0) return;
  double* first = sums_.data();
  for (std::size_t axis = 0; axis < batch_strides_.size(); ++axis)
    first += values.box.begin[axis] * batch_strides_[axis];
  const LoopNest nest(values.box.shape(), values.strides, batch_strides_);
  const LoopNest::Loop row = nest.loops[0];
  with_precision(values.type, [&]<class Real>(Real) {
    nest.for_each_outside(1, [&](Index cell, Index batch) {
      for (Index i = 0; i < row.count; ++i)
        body(reinterpret_cast<Real*>(values.data + cell + i * row.from_stride),
             first + batch + i * row.to_stride);
    });
  });
}

void MeanFilledSource::find_means(const std::string& name, const Shape& grain, std::span<std::byte> buffer,
                                  Team& team, const std::function<void()>& tick) {
  const bool complex = is_complex(array_.type);
  scan(*source_, array_, grain, buffer, team, [&](const View& values) {
    for_each_cell(values, [&](const auto* cell, double* sums) {
      if (std::isnan(cell[0])) return;
      sums[0] += cell[0];
      if (complex) sums[1] += cell[1];
      ++sums[2];
    });
    tick();
  });
  team.sum(sums_);
  std::array<double, sums_per_batch> all{};
  for (std::size_t at = 0; at < sums_.size(); ++at) all[at % sums_per_batch] += sums_[at];
  if (all[2] == 0) throw InvalidArgument(fmt::format("every cell of {} is missing, so it has no mean", name));
  for (double* sums = sums_.data(); sums != sums_.data() + sums_.size(); sums += sums_per_batch) {
    const double* known = sums[2] > 0 ? sums : all.data();
    for (const int part : {0, 1}) sums[part] = known[part] / known[2];
  }
}

Pieces MeanFilledSource::read(const View& buffer) {
  const bool complex = is_complex(array_.type);
  Pieces pieces = source_->read(buffer);
  for (const View& piece : pieces) {
    for_each_cell(piece, [&]<class Real>(Real* cell, const double* mean) {
      if (!std::isnan(cell[0])) return;
      cell[0] = static_cast<Real>(mean[0]);
      if (complex) cell[1] = static_cast<Real>(mean[1]);
    });
  }
  return pieces;
}

}  // namespace bigfft::detail
