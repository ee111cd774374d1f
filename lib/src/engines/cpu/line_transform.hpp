#pragma once

#include "engines/cpu/line_kernel.hpp"

namespace bigfft::detail {

/// One Transform on the CPU, by the kernel that suits its kind and length.
class LineTransform {
 public:
  /// `type` and `tile` are those of the largest view that it will get.
  LineTransform(const Transform& step, Type type, const Shape& tile);

  /// The same on every processor, so that schedules are.
  static Index buffer_bytes(const Transform& step, Type type, const Shape& tile);

  /// Whether the kernel can take these for one side: pieces that cut the lines of `tile` and are alike
  /// otherwise.
  bool takes_pieces(const Pieces& pieces, const View& tile) const;

  const LineKernel& kernel() const { return kernel_; }

 private:
  Transform step_;
  LineKernel kernel_;
  bool batched_;
};

}  // namespace bigfft::detail
