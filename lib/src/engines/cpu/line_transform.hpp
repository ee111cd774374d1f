#pragma once

#include <memory>

#include "engines/cpu/batched_lines.hpp"
#include "engines/cpu/trig_transform.hpp"
#include "geometry/view.hpp"
#include "job/job.hpp"

namespace bigfft::detail {

/// One Transform on the CPU. Unless its lines go in batches, it gathers a few neighbours into a buffer that
/// stays in cache, where FFTW sees each one contiguous and out of place: its fastest case, and one that needs
/// no measuring.
class LineTransform {
 public:
  /// `type` and `tile` are those of the largest view that it will get.
  LineTransform(const Transform& step, Type type, const Shape& tile);

  static Index buffer_bytes(const Transform& step, Type type, const Shape& tile);

  /// Whether `run` can take these for one side: pieces that cut the lines of `tile` and are alike otherwise.
  bool takes_pieces(const Pieces& pieces, const View& tile) const;

  /// `maps` is the step as it applies to this tile.
  /// `from` and `to` may be the same memory if their lines start at the same addresses.
  void run(const Transform& maps, std::span<const View> from, std::span<const View> to,
           std::byte* buffer) const;

 private:
  template <class Real>
  void transform(std::byte* line, std::byte* result) const;
  template <class Real, class From, class To>
  void run_as(const Transform& maps, const View& from, const View& to, std::byte* buffer) const;

  Transform step_;
  Index block_;  ///< Lines gathered at once.
  Index pitch_;
  // It has one of these three.
  BatchedLines batched_;
  TrigTransform trig_;
  std::shared_ptr<void> plan_;
};

}  // namespace bigfft::detail
