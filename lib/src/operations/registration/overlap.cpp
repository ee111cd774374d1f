#include <algorithm>

#include "operations/registration/matching.hpp"

// Cuts the part that both fields show out of one of them. Uneven light would make the cut's own edges match,
// so a quadratic is fitted to that part of the small copy, and taken off.
namespace bigfft::detail {
namespace {

using expr::Expr;

/// The overlap along one axis, in cells of the fields.
struct OverlapExtent {
  Expr width;
  Expr middle;  ///< From the start of the field's first cell.
  Expr taper;   ///< Over which the window falls to 0 at each end.
};

OverlapExtent overlap_extent(const FieldPair& pair, const RoughMatch& rough, std::size_t side,
                             std::size_t i) {
  const Expr& shift = rough.shift[i];
  const auto length = static_cast<double>(pair.shape[pair.axes[i]]);
  const Expr width = length - abs(shift);
  return {width, (length + (side == 0 ? shift : -shift)) / 2, clamped(6, width / 5, width / 2)};
}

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
    const auto [width, middle, taper] = overlap_extent(pair, rough, side, i);
    const Expr from_middle = (expr::index(pair.axes[i]) + 0.5) * cell[i] - middle;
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

int windowed_overlap(Job& job, const FieldPair& pair, const RoughMatch& rough, std::size_t side) {
  const auto level = [&](int array) { return (job[array] - rough.means[side]) * rough.gains[side]; };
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

/// The transform of the window along one axis, as a share of its sum. The window is a box that a parabola has
/// smoothed.
Expr window_spectrum(const OverlapExtent& extent, const Expr& k) {
  const Expr box = k * (extent.width - extent.taper) / 2;
  const Expr z = k * extent.taper / 2;
  return where(equal(k, 0), 1, sin(box) / box * 3 * (sin(z) - z * cos(z)) / pow(z, 3)) *
         exp(complex(0, k * (0.5 - extent.middle)));
}

}  // namespace

int overlap_spectrum(Job& job, const FieldPair& pair, const RoughMatch& rough, std::size_t side) {
  int array = windowed_overlap(job, pair, rough, side);
  for (Transform step : forward_transforms(pair.shape, pair.type, pair.axes)) {
    step.scale = 1 / std::sqrt(static_cast<double>(step.length));
    array = job.transform(array, step);
    if (pair.axes.size() == 1) break;
    // A camera's stripes are in the means of the lines. A tenth of those is kept, in case they are all there
    // is.
    Transform first_mode = forward_transform(step.axis, 1, false);
    first_mode.before.from = step.after.to;
    const auto i = static_cast<std::size_t>(std::ranges::find(pair.axes, step.axis) - pair.axes.begin());
    const OverlapExtent extent = overlap_extent(pair, rough, side, i);
    const Expr share =
        0.9 * (extent.width > 12) * window_spectrum(extent, wavenumber_along(step.axis, step.length));
    const int means = job.transform(array, first_mode);
    array =
        job.pointwise("less the stripes", job[array] - job[means] * stored_as(share, complex_of(pair.type)));
  }
  return array;
}

Expr window_curvature(const FieldPair& pair, const RoughMatch& rough, std::size_t i) {
  const OverlapExtent extent = overlap_extent(pair, rough, 0, i);
  return 12.0 / 5 / extent.taper / (extent.width - 44.0 / 35 * extent.taper);
}

}  // namespace bigfft::detail
