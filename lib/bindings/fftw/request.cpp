#include "request.hpp"

#include <fftw3.h>

#include <algorithm>

#include <bigfft/errors.hpp>

namespace bigfft::fftw {
namespace {

Kind kind_of(int fftw_kind) {
  switch (fftw_kind) {
    case FFTW_REDFT00:
      return Kind::dct1;
    case FFTW_REDFT10:
      return Kind::dct2;
    case FFTW_REDFT01:
      return Kind::dct3;
    case FFTW_REDFT11:
      return Kind::dct4;
    case FFTW_RODFT00:
      return Kind::dst1;
    case FFTW_RODFT10:
      return Kind::dst2;
    case FFTW_RODFT01:
      return Kind::dst3;
    case FFTW_RODFT11:
      return Kind::dst4;
    default:
      throw InvalidArgument("bigfft has no half-complex or Hartley transform");
  }
}

double points_of(const std::vector<Dimension>& dimensions) {
  double points = 1;
  for (const Dimension& dimension : dimensions) points *= static_cast<double>(dimension.n);
  return points;
}

}  // namespace

void Request::set_advanced(int rank, const int* lengths, int count, Embedding input, Embedding output) {
  const auto extent = [&](const Embedding& array, int axis, bool is_spectrum) -> Index {
    if (array.lengths != nullptr) return array.lengths[axis];
    if (axis != rank - 1 || (family != Family::r2c && family != Family::c2r)) return lengths[axis];
    const Index half = lengths[axis] / 2 + 1;
    if (is_spectrum) return half;
    return in_place ? 2 * half : lengths[axis];
  };
  axes.resize(rank);
  axes.back() = {lengths[rank - 1], input.stride, output.stride};
  for (int axis = rank - 1; axis > 0; --axis) {
    axes[axis - 1] = {lengths[axis - 1], axes[axis].in * extent(input, axis, family == Family::c2r),
                      axes[axis].out * extent(output, axis, family == Family::r2c)};
  }
  batches = {{count, input.distance, output.distance}};
}

bool Request::is_large(Index min_size) const {
  // In a longer batch of smaller transforms, FFTW does each within the cache.
  constexpr double most_batches = 256;
  const double points = points_of(axes) * std::min(points_of(batches), most_batches);
  return points > 0 && points >= static_cast<double>(min_size) &&
         std::ranges::count_if(axes, [](const Dimension& axis) { return axis.n > 1; }) >= 2;
}

bool Request::keeps_input() const {
  return !in_place && (family != Family::c2r || (flags & FFTW_PRESERVE_INPUT) != 0);
}

Problem Request::problem() const {
  const bool wide = precision == Precision::float64;
  const Type complex = wide ? Type::complex128 : Type::complex64;
  const Type real = wide ? Type::float64 : Type::float32;
  const bool inverse = family == Family::c2r || (family == Family::dft && sign != FFTW_FORWARD);
  // FFTW scales in neither direction.
  Problem problem{.type = family == Family::dft ? complex : real,
                  .direction = inverse ? Direction::inverse : Direction::forward,
                  .norm = inverse ? Norm::forward : Norm::backward,
                  .in_place = in_place,
                  .overwrite_input = family == Family::c2r && !keeps_input()};
  const auto add = [&](const Dimension& dimension) {
    problem.shape.push_back(dimension.n);
    problem.input_strides.push_back(dimension.in);
    problem.output_strides.push_back(dimension.out);
  };
  for (const Dimension& batch : batches) {
    if (batch.n > 1) add(batch);
  }
  for (const Dimension& axis : axes) {
    problem.axes.push_back(static_cast<int>(problem.shape.size()));
    add(axis);
  }
  for (const int kind : kinds) problem.kinds.push_back(kind_of(kind));
  return problem;
}

}  // namespace bigfft::fftw
