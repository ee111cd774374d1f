#pragma once

#include <array>
#include <numbers>

#include "operations/shared/basics.hpp"

// The steps that find the shift between two fields: a search on small copies, then a refinement on the
// fields.
namespace bigfft::detail {

/// Modes above this square of radians for each cell hold little of most samples.
constexpr double noise_band = 4.8;

struct FieldPair {
  Shape shape{};
  Type type = Type::float32;
  std::vector<int> axes{};      ///< Along which they may be shifted. The last is halved in a spectrum.
  std::vector<int> channels{};  ///< Axes whose indices all have one shift.
  /// The reference, and the field that moves. The first may have length 1 along a batch axis.
  std::array<int, 2> arrays{};
  bool is_filtered = false;  ///< Their highest modes then say nothing of the noise or of a camera's pattern.
};

/// Expressions are of the job's numbers alone, and lists follow the pair's `axes`.
struct RoughMatch {
  std::vector<expr::Expr> shift{};
  expr::Expr leeway{};  ///< How far a refinement may go from that, in cells of the copies.
  expr::Expr is_clear{};
  expr::Expr correlation{};
  expr::Expr fixed{};          ///< The correlation at the shift 0 that was put down to the camera.
  expr::Expr excess{};         ///< The correlation at the peak, without that.
  std::vector<double> cell{};  ///< Of the small copies, in cells of the fields.
  expr::Expr detail{};         ///< The width of what was compared, in cells of the copies.
  std::array<int, 2> copies{};
  std::array<int, 2> modes{};         ///< The copies' amplitudes of cosines.
  std::array<expr::Expr, 2> means{};  ///< For each field, the mean of each channel.
  std::array<expr::Expr, 2> gains{};  ///< For each field, a factor that brings its values near 1.
};

/// In cells of the fields.
struct RefinedShift {
  std::vector<expr::Expr> shift{};
  expr::Expr
      error{};  ///< The standard error, from what does not fit that shift. Infinite if there is no peak.
  expr::Expr doubt{};  ///< The same, but larger where noise does not explain the misfit, which may be a bias.
};

/// Both of the result's arrays have its shape.
FieldPair without_fixed_pixels(Job& job, FieldPair pair);
RoughMatch search_for_match(Job& job, const FieldPair& pair);
/// The spectrum of one of the fields, less its uneven light and stripes, and faded to 0 outside the overlap.
int overlap_spectrum(Job& job, const FieldPair& pair, const RoughMatch& rough, std::size_t side);
/// The curvature of that fading's correlation with itself, as a share of its height, along the pair's axis
/// `i`.
expr::Expr window_curvature(const FieldPair& pair, const RoughMatch& rough, std::size_t i);
RefinedShift refine_shift(Job& job, const FieldPair& pair, const RoughMatch& rough);
/// The same, with a second opinion from the small copies without what stays in place, such as a scale bar.
RefinedShift refine_past_overlays(Job& job, const FieldPair& pair, RoughMatch rough);

/// Adds a reduction over an array, and returns its first number.
inline Index gather(Job& job, const char* name, expr::Reduction::Kind kind, std::vector<expr::Expr> values,
                    int array) {
  const Index first = job.numbers;
  for (expr::Expr& value : values) value = widened(value);
  job.reduce({name, {kind}, first}, values, Array(job.arrays[array]));
  return first;
}

/// The nearest whole number, for a value that follows from the job's numbers alone.
inline expr::Expr rounded(const expr::Expr& value) {
  constexpr double drops_fractions = 0x1.8p52;
  return value + drops_fractions - drops_fractions;
}

inline expr::Expr clamped(const expr::Expr& value, const expr::Expr& least, const expr::Expr& most) {
  return minimum(maximum(value, least), most);
}

inline expr::Expr inverse_of(const expr::Expr& value) { return where(value > 0, 1 / value, 0); }

/// Radians for each cell, in the DFT of a line of this length.
inline expr::Expr wavenumber_along(int axis, Index length) {
  const expr::Expr turns = expr::index(axis) / static_cast<double>(length);
  return (turns - (turns > 0.5)) * (2 * std::numbers::pi);
}

/// Ends the inverse of each of `forward` with only the lags from -reach to reach along its axis.
inline std::vector<Transform> to_lags(const std::vector<Transform>& forward, const Shape& reach) {
  std::vector<Transform> inverse = undoing(forward);
  for (Transform& step : inverse)
    step.after = {step.length, 2 * reach[step.axis] + 1, -reach[step.axis], Boundary::wrap};
  return inverse;
}

}  // namespace bigfft::detail
