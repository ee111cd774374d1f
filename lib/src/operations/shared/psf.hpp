#pragma once

#include <memory>
#include <string>

#include <bigfft/field.hpp>

#include "geometry/view.hpp"

// A point spread function on the host, and what turns a measured one into a kernel.
namespace bigfft::detail {

/// Dense, in C order, with an axis for each of the image's.
struct Psf {
  static constexpr Index max_values = Index{1} << 27;

  Shape shape;
  std::vector<double> values;

  /// Zeros. Throws InvalidArgument for more than `max_values`.
  explicit Psf(Shape lengths);

  Index stride(int axis) const { return dense_strides(shape, 1)[axis]; }
  Index offset_of(const Shape& index) const;
  /// The index that a convolution takes as no shift.
  Shape centre() const;
  /// The index of the highest value. Of equal ones, it is the nearest to the centre.
  Shape peak() const;
  /// The values along one axis, through `index`.
  std::vector<double> line(Shape index, int axis) const;

  /// Calls body(offset) for each cell of a box that is not empty.
  template <class Body>
  void for_each_in(const Box& box, const Body& body) const {
    const Shape strides = dense_strides(shape, 1);
    const Index first = offset_of(box.begin);
    LoopNest(box.shape(), strides, strides).for_each_outside(0, [&](Index offset, Index /*same*/) {
      body(first + offset);
    });
  }
  /// The smallest box that holds every value but the zeros, or all of it if there are only zeros.
  Box lit_box() const;
  /// In the precision of `type`, for `Array::values`.
  std::shared_ptr<const void> values_as(Type type) const;
};

/// PSFs that have length 1 along `axis`, side by side along it. Zeros pad them to one shape about their
/// centres.
Psf stacked(std::vector<Psf> psfs, int axis);
std::vector<Psf> unstacked(const Psf& all, int axis);

/// Takes off a flat pedestal and the noise on it, and moves the peak to the centre. Then it resamples, if
/// `steps` has the image's voxel size in cells of the PSF for each axis. The values must be finite. Returns a
/// phrase for each change, and none for a clean, centred PSF.
std::vector<std::string> prepare_psf(Psf& psf, const std::vector<double>& steps = {});

/// Whether mirroring it about its centre along `axis` changes it by more than `tolerance` of its sum.
bool is_lopsided(const Psf& psf, int axis, double tolerance);
/// Adds up the values that are `period` cells apart along `axis`, which leaves that many.
void wrap_around(Psf& psf, int axis, Index period);

}  // namespace bigfft::detail
