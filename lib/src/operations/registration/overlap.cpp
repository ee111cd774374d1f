#include "operations/registration/matching.hpp"

// Cuts the part that both fields show out of one of them. Uneven light would make the cut's own edges match,
// so a quadratic is fitted to that part of the small copy, and taken off.
namespace bigfft::detail {
namespace {

using expr::Expr;

struct OverlapWindow {
  Expr weight = 1;                   ///< 1 well inside, and falling smoothly to 0 at the ends.
  std::vector<Expr> polynomials{1};  ///< Orthogonal under that weight.
};

/// On a grid whose cells are `cell` of the fields' wide.
OverlapWindow overlap_window(const FieldPair& pair, const RoughMatch& rough, std::size_t side,
                             const std::vector<double>& cell) {
  OverlapWindow window;
  std::vector<Expr> slopes;
  for (std::size_t i = 0; i < pair.axes.size(); ++i) {
    const Expr& shift = rough.shift[i];
    const auto length = static_cast<double>(pair.shape[pair.axes[i]]);
    const Expr width = length - abs(shift);
    const Expr from_middle =
        (expr::index(pair.axes[i]) + 0.5) * cell[i] - (length + (side == 0 ? shift : -shift)) / 2;
    const Expr taper = clamped(6, width / 5, width / 2);
    const Expr rise = clamped((width / 2 - abs(from_middle)) / taper, 0, 1);
    window.weight = window.weight * stored_as(rise * rise * (3 - 2 * rise), pair.type);
    // Across a few cells, a fit would take the sample too.
    const Expr is_wide = width > 12 * rough.cell[i];
    const Expr scaled = from_middle / sqrt(pow(width - taper, 2) / 12 + taper * taper / 20);
    const Expr slope = stored_as(is_wide * scaled, pair.type);
    window.polynomials.insert(window.polynomials.end(),
                              {slope, stored_as(is_wide * (scaled * scaled - 1), pair.type)});
    for (const Expr& other : slopes) window.polynomials.push_back(other * slope);
    slopes.push_back(slope);
  }
  return window;
}

}  // namespace

int overlap_of(Job& job, const FieldPair& pair, const RoughMatch& rough, std::size_t side) {
  const auto level = [&](int array) { return (job[array] - job[rough.means[side]]) * rough.gains[side]; };
  const OverlapWindow small = overlap_window(pair, rough, side, rough.cell);
  std::vector<Expr> terms;
  for (const Expr& polynomial : small.polynomials)
    terms.insert(terms.end(), {small.weight * polynomial * level(rough.copies[side]),
                               small.weight * polynomial * polynomial});
  Index sums = gather(job, "uneven light", expr::Reduction::Kind::sum, terms, rough.copies[side]);

  const OverlapWindow full = overlap_window(pair, rough, side, std::vector(pair.axes.size(), 1.0));
  Expr light;
  for (const Expr& polynomial : full.polynomials) {
    light = light + polynomial * (expr::number(sums) * inverse_of(expr::number(sums + 1)));
    sums += 2;
  }
  return job.pointwise("window", {(level(pair.arrays[side]) - light) * full.weight},
                       {{pair.shape, pair.type}})[0];
}

}  // namespace bigfft::detail
