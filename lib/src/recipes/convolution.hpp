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
  /// These add steps, and return their result. With `mirrored` it is the matching correlation.
  int transform_kernel(Job& job, int kernel) const;
  int apply(Job& job, int data, int kernel_spectrum, bool mirrored = false) const;

 private:
  Shape shape_;
  Shape taps_;
  Boundary boundary_;
  std::vector<Transform> forward_;  ///< Of the padded lengths, with no maps yet.
};

}  // namespace bigfft::detail
