#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "geometry/view.hpp"
#include "job/job.hpp"

namespace bigfft::detail {

/// A transform so short that FFTW does it in one piece of code, on several neighbouring lines at once. That
/// is fastest with all of a tile's lines in one plan, where they lie.
class ShortLines {
 public:
  static bool suits(const Transform& step);
  explicit ShortLines(const Transform& step) : step_(step) {}

  /// False, with nothing done, if the views do not allow it.
  bool run(const View& from, const View& to);

 private:
  void* plan_for(const View& from, const View& to);

  Transform step_;
  std::mutex mutex_;
  std::map<std::array<Shape, 3>, std::shared_ptr<void>> plans_;  ///< By shape and strides.
};

}  // namespace bigfft::detail
