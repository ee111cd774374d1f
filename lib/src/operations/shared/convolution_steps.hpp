#pragma once

#include "job/job.hpp"

namespace bigfft::detail {

/// The steps that convolve arrays like `field` with kernels of one shape.
class ConvolutionSteps {
 public:
  /// Throws InvalidArgument, which calls the kernel `name`.
  ConvolutionSteps(const Field& field, const Shape& kernel_shape, Boundary boundary, const char* name);

  /// The kernel's shape, with one length for each axis of the field.
  const Shape& taps() const { return taps_; }
  /// Divides by the lengths on the way into the spectrum and not out of it, so that no sum overflows.
  void scale_forward() { scales_forward_ = true; }

  /// These add steps, and return their result.
  int transform_kernel(Job& job, int kernel) const;
  int apply(Job& job, int data, int kernel_spectrum) const;
  /// The transpose of `apply`. With `reflect`, the kernel must be symmetric along all axes but the `lopsided`
  /// ones. Along those it may be up to twice as long as the field, and takes three inverse transforms.
  int apply_transpose(Job& job, int data, int kernel_spectrum, AxisSet lopsided) const;

 private:
  /// The transforms there and back of a convolution or, if `mirrored`, of the matching correlation.
  struct RoundTrip {
    std::vector<Transform> forward;
    std::vector<Transform> back;
  };
  RoundTrip round_trip(bool mirrored) const;

  Shape shape_;
  Shape taps_;
  Boundary boundary_;
  bool scales_forward_ = false;
  std::vector<Transform> forward_;  ///< Of the padded lengths, with no maps yet.
};

}  // namespace bigfft::detail
