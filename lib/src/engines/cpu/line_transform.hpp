#pragma once

#include <memory>

#include "geometry/view.hpp"
#include "schedule/steps.hpp"

namespace bigfft::detail {

/// One AxisStep on the CPU. It gathers a few neighbouring lines into a buffer that stays in cache, where
/// FFTW sees each one contiguous and out of place: its fastest case, and one that needs no measuring.
class LineTransform {
 public:
  /// `tile` is the largest shape of the views that it will get.
  LineTransform(const AxisStep& step, Direction direction, Type type, const Shape& tile);

  static Index buffer_bytes(const AxisStep& step, Type type, const Shape& tile);

  const AxisStep& step() const { return step_; }
  Type output_type() const { return output_type_; }

  /// `from` and `to` may be the same memory if their lines start at the same addresses.
  void run(const View& from, const View& to, double scale, std::byte* buffer) const;

 private:
  void transform(std::byte* line, std::byte* result, double scale) const;
  template <class From, class To>
  void run_as(const View& from, const View& to, double scale, std::byte* buffer) const;

  AxisStep step_;
  Direction direction_;
  Type input_type_;
  Type output_type_;
  Index block_;  ///< Lines gathered at once.
  Index pitch_;
  std::shared_ptr<void> plan_;
};

}  // namespace bigfft::detail
