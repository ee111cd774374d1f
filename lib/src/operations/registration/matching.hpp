#pragma once

#include <array>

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
  std::array<int, 2> means{};         ///< For each field, an array with the mean of each channel.
  std::array<expr::Expr, 2> gains{};  ///< For each field, a factor that brings its values near 1.
};

/// Both of the result's arrays have its shape.
FieldPair without_fixed_pixels(Job& job, FieldPair pair);
RoughMatch search_for_match(Job& job, const FieldPair& pair);
/// One of the fields, less its uneven light, and faded to 0 outside the overlap.
int overlap_of(Job& job, const FieldPair& pair, const RoughMatch& rough, std::size_t side);
std::vector<expr::Expr> refine_shift(Job& job, const FieldPair& pair, const RoughMatch& rough);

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

/// Ends the inverse of each of `forward` with only the lags from -reach to reach along its axis.
inline std::vector<Transform> to_lags(const std::vector<Transform>& forward, const Shape& reach) {
  std::vector<Transform> inverse = undoing(forward);
  for (Transform& step : inverse)
    step.after = {step.length, 2 * reach[step.axis] + 1, -reach[step.axis], Boundary::wrap};
  return inverse;
}

}  // namespace bigfft::detail
