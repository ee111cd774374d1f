#include <numbers>

#include "operations/registration/matching.hpp"

// A camera's hot and dead pixels match each other at the shift 0, and can outweigh the sample. They are the
// cells that stand far out of their lines at the same place in both fields.
namespace bigfft::detail {
namespace {

using expr::Expr;

void mend_lines(Job& job, FieldPair& pair, int axis) {
  const auto length = static_cast<double>(pair.shape[axis]);
  Transform forward = forward_transform(axis, pair.shape[axis], true);
  forward.scale = 1 / length;
  Transform inverse = undoing(forward);
  inverse.scale = 1;
  const std::array modes{job.transform(pair.arrays[0], forward), job.transform(pair.arrays[1], forward)};
  const auto filtered = [&](std::size_t side, const Expr& response) {
    return job[job.transform(job.pointwise("neighbours", job[modes[side]] * response), inverse)];
  };
  const Expr k = expr::index(axis) * (2 * std::numbers::pi / length);
  const std::array cells{job[pair.arrays[0]], job[pair.arrays[1]]};
  const Expr mean_of_two = stored_as(cos(k), pair.type);
  const std::array beside{filtered(0, mean_of_two), filtered(1, mean_of_two)};
  const Expr further = filtered(0, stored_as(cos(2 * k), pair.type));
  const Expr slope = filtered(0, complex(0, stored_as(sin(k), pair.type)));

  const std::array excess{cells[0] - beside[0], cells[1] - beside[1]};
  const Expr size = abs(excess[0]);
  // A bead or a star raises its neighbours too, and an edge raises one of them.
  const Expr shoulder = beside[0] - further;
  const Expr is_single = (4 * where(excess[0] > 0, shoulder, abs(shoulder)) < size) &
                         (4 * abs(slope) < size) &
                         (3 * abs(excess[0] - excess[1]) < abs(excess[0] + excess[1]));
  // Two side by side look like a small bead, unless they are saturated.
  const Expr is_double = (excess[0] > 0) & (20 * abs(shoulder - size) < size) &
                         (20 * abs(abs(slope) - size) < size) & (1000 * abs(cells[0] - cells[1]) < size);
  // In roots, so that a line's mean hardly feels the outliers. Three times that is about 5 sigma of noise.
  const int roots = job.pointwise("excess", sqrt(sqrt(size) * sqrt(abs(excess[1]))));
  forward.after.to = 1;
  const Expr is_outlier = (job[roots] > 3 * real(job[job.transform(roots, forward)])) &
                          stored_as((expr::index(axis) > 0) & (expr::index(axis) < length - 1), pair.type);
  const auto mend = [&](std::size_t side) {
    return where(is_outlier & is_single, beside[side], where(is_outlier & is_double, further, cells[side]));
  };
  const std::vector<int> mended =
      job.pointwise("fixed pixels", {mend(0), mend(1)}, std::vector(2, Array{pair.shape, pair.type}));
  pair.arrays = {mended[0], mended[1]};
}

}  // namespace

FieldPair without_fixed_pixels(Job& job, FieldPair pair) {
  if (job.arrays[pair.arrays[0]].shape != pair.shape)
    pair.arrays[0] = job.pointwise("first frame", {job[pair.arrays[0]]}, {{pair.shape, pair.type}})[0];
  // The columns show the pairs of pixels that the rows hide. In a volume that would cost more than it gains.
  if (pair.axes.size() == 2) mend_lines(job, pair, pair.axes.front());
  mend_lines(job, pair, pair.axes.back());
  return pair;
}

}  // namespace bigfft::detail
