#include <algorithm>

#include "operations/registration/matching.hpp"

// A scale bar, dust or a black border stays in place while the sample drifts, and its sharp edges can
// outweigh the sample. So the shift is first refined on the small copies, with such things cut out of their
// detail.
namespace bigfft::detail {
namespace {

using expr::Expr;

/// The copies' detail, without the places where it is far stronger than the difference between them.
FieldPair detail_without_overlays(Job& job, FieldPair pair, const RoughMatch& rough) {
  Index longest = 0;
  for (const int axis : pair.axes) longest = std::max(longest, pair.shape[axis]);
  Expr k2;
  for (const int axis : pair.axes) {
    pair.shape[axis] = job.arrays[rough.copies[0]].shape[axis];
    // Along a short axis, most of the detail would come from the mirrored ends.
    if (pair.shape[axis] < std::min<Index>(16, longest)) continue;
    k2 =
        k2 + stored_as(pow(expr::index(axis) * (std::numbers::pi / static_cast<double>(pair.shape[axis])), 2),
                       pair.type);
  }
  const std::vector<Transform> forward = forward_transforms(pair.shape, pair.type, pair.axes, {Kind::dct2});
  const auto blurred = [&](const Expr& modes, double width) {
    const Expr exponent = k2 * (width * width / 2);
    const int product = job.pointwise("blur", modes * where(exponent < 20, exp(-exponent), 0));
    return job.transform(product, undoing(forward));
  };
  const auto local_mean = [&](const Expr& value, double width) {
    return blurred(job[job.transform(job.pointwise("local values", value), forward)], width);
  };
  // Amplitudes, unlike the modes of a forward transform, have been divided by the periods already.
  double periods = 1;
  for (const Transform& step : forward) periods *= static_cast<double>(step.period());
  const auto detail = [&](std::size_t side, const Expr& gain) {
    return job[blurred(job[rough.modes[side]] * (rough.gains[side] * periods) * gain, 1)];
  };
  // An overlay stands out most in the finest detail.
  const Expr a = detail(0, k2 * k2), b = detail(1, k2 * k2);

  // One field may be the brighter, so their difference is taken at one gain.
  const Index sums =
      gather(job, "brightness", expr::Reduction::Kind::sum, {a * a, b * b, 1}, rough.copies[0]);
  const Expr difference = a - b * sqrt(expr::number(sums) * inverse_of(expr::number(sums + 1)));
  const int common = local_mean(a * a, 1);
  const int changing = local_mean(difference * difference, 1);
  const Expr cells = expr::number(sums + 2);
  const Expr rounding = 1e-6 * expr::number(sums) / cells + 1e-30;
  const Index logs = gather(job, "usual detail", expr::Reduction::Kind::sum,
                            {log(abs(job[common]) + rounding), log(abs(job[changing]) + rounding)}, common);
  const auto usual = [&](int i) { return exp(expr::number(logs + i) / cells); };
  const Expr stillness = job[common] / (job[changing] / usual(1) + 1) / usual(0);
  const Expr stillest =
      expr::number(gather(job, "stillest detail", expr::Reduction::Kind::highest, {stillness}, common));
  // Beads that drift stand out too, but far less than an overlay beside them.
  const int cover = local_mean(stillness > maximum(6, pow(stillest, 0.4)), 1.5);
  const Expr kept = pow(clamped(1 - 6 * job[cover], 0, 1), 2);
  const std::vector<int> arrays =
      job.pointwise("without overlays", {detail(0, k2) * kept, detail(1, k2) * kept},
                    std::vector(2, Array{pair.shape, pair.type}));
  pair.arrays = {arrays[0], arrays[1]};
  pair.is_filtered = true;
  return pair;
}

RefinedShift refine_without_overlays(Job& job, const FieldPair& pair, const RoughMatch& rough) {
  const FieldPair small = detail_without_overlays(job, pair, rough);
  RoughMatch start{.leeway = HUGE_VAL,
                   .cell = std::vector(pair.axes.size(), 1.0),
                   .detail = rough.detail,
                   .copies = small.arrays,
                   .gains = {1, 1}};
  for (std::size_t i = 0; i < pair.axes.size(); ++i) start.shift.push_back(rough.shift[i] / rough.cell[i]);
  RefinedShift found = refine_shift(job, small, start);
  for (std::size_t i = 0; i < pair.axes.size(); ++i) found.shift[i] = found.shift[i] * rough.cell[i];
  const double cell = std::ranges::max(rough.cell);
  return {found.shift, found.error * cell, found.doubt * cell};
}

}  // namespace

RefinedShift refine_past_overlays(Job& job, const FieldPair& pair, RoughMatch rough) {
  const RefinedShift rest = refine_without_overlays(job, pair, rough);
  const Expr has_rest = rest.error < 0.25 * std::ranges::max(rough.cell);
  // The window over the overlap pulls a little towards the shift that placed it.
  for (std::size_t i = 0; i < pair.axes.size(); ++i)
    rough.shift[i] = where(has_rest, rest.shift[i], rough.shift[i]);
  const RefinedShift all = refine_shift(job, pair, rough);
  Expr apart, further;
  for (std::size_t i = 0; i < pair.axes.size(); ++i) {
    apart = apart + pow(rest.shift[i] - all.shift[i], 2);
    further = further + pow(rest.shift[i], 2) - pow(all.shift[i], 2);
  }
  const Expr errors_apart = sqrt(apart / (pow(rest.error, 2) + pow(all.error, 2)));
  // What stays in place can only hold a shift back, so of two that disagree the longer is the sample's.
  const Expr is_held_back = (further > 0) & (errors_apart > where(rest.error < 0.25, 2, 4));
  const Expr takes_rest = has_rest & (is_held_back | (3 * rest.doubt < all.doubt));
  RefinedShift chosen{{}, where(takes_rest, rest.error, all.error), where(takes_rest, rest.doubt, all.doubt)};
  for (std::size_t i = 0; i < pair.axes.size(); ++i)
    chosen.shift.push_back(where(takes_rest, rest.shift[i], all.shift[i]));
  return chosen;
}

}  // namespace bigfft::detail
