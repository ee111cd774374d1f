#include <algorithm>
#include <numbers>
#include <numeric>

#include "job/rewrites.hpp"

namespace bigfft::detail {
namespace {

Transform plain(int axis, Index length, Direction direction, double scale) {
  return {axis, length, direction, false, {length, length}, {length, length}, scale};
}

Shape with_two(Shape values, int axis, Index first, Index second) {
  values[axis] = second;
  values.insert(values.begin() + axis, first);
  return values;
}

expr::Expr mode_of(const Split& split) {
  return expr::index(split.axis) + static_cast<double>(split.rows) * expr::index(split.axis + 1);
}

double half_of(const Split& split) { return static_cast<double>(split.rows * split.columns) / 2; }

/// Makes the real part of a complex inverse transform that of a half spectrum: each mode counts for its
/// conjugate too, and what lies past the half is 0, whatever was there.
expr::Expr weighted_half(const expr::Expr& value, const Split& split) {
  const expr::Expr mode = mode_of(split);
  const double half = half_of(split);
  return where(mode > half, 0, value * where(equal(mode, 0) | equal(mode, half), 1, 2));
}

}  // namespace

Shape Split::split_strides(Shape strides, bool output) const {
  const Index stride = strides[axis];
  return is_spectrum(output) ? with_two(std::move(strides), axis, stride, rows * stride)
                             : with_two(std::move(strides), axis, columns * stride, stride);
}

// A chunk is a stretch of the old axis, so it takes all of the faster new one. Reading it twice does no harm.
Shape Split::split_grain(Shape grain, bool output) const {
  if (grain.empty()) return grain;
  const Index chunk = grain[axis];
  const Index fast = chunk > 1 ? period(output) : 1;
  const Index slow = output ? chunk / std::gcd(chunk, period(output)) : ceil_div(chunk, period(output));
  return is_spectrum(output) ? with_two(std::move(grain), axis, fast, slow)
                             : with_two(std::move(grain), axis, slow, fast);
}

std::vector<Transform> splittable(const Job& job) {
  std::vector<Transform> list = job.transforms();
  const auto is_like_first = [&](const Transform& step) { return step.direction == list[0].direction; };
  if (job.inputs.size() != 1 || job.outputs.size() != 1 || list.size() != job.steps.size() ||
      job.rank() == max_job_rank || listed(job.transformed_axes()).size() != list.size() ||
      !std::ranges::all_of(list, is_like_first)) {
    return {};
  }
  std::erase_if(list, [](const Transform& step) {
    return !step.is_dft() || !step.before.is_identity() || !step.after.is_identity();
  });
  return list;
}

std::vector<Split> splits_of(const Transform& transform, bool either_way) {
  const Index length = transform.length;
  std::vector<Index> divisors;
  for (Index divisor = 2; divisor * divisor <= length; ++divisor) {
    if (length % divisor == 0) divisors.push_back(divisor);
  }
  std::vector<Split> splits;
  // The largest divisor in each octave.
  for (auto rows = divisors.rbegin(); rows != divisors.rend() && splits.size() < 6; ++rows) {
    if (splits.empty() || 2 * *rows <= splits.back().rows)
      splits.push_back({transform.axis, *rows, length / *rows, transform.direction, transform.real});
  }
  for (std::size_t i = 1, count = either_way ? splits.size() : 0; i < count; ++i) {
    Split turned = splits[i];
    std::swap(turned.rows, turned.columns);
    splits.push_back(turned);
  }
  return splits;
}

// A real line is split as a complex one, of which half the spectrum is kept, unless it unfolds.
Job split_job(const Job& job, const Split& split) {
  const auto [axis, rows, columns, direction, real, unfolds] = split;
  const bool forward = direction == Direction::forward;
  const Index length = rows * columns;
  double scale = 1;
  std::vector<Transform> with_rows;
  for (Transform step : job.transforms()) {
    if (step.axis == axis) scale = step.scale;
    if (step.axis > axis) ++step.axis;
    if (step.axis != axis) with_rows.push_back(step);
  }
  // Each transform takes its part of the norm.
  const double row_scale = scale == 1 ? 1 : std::pow(scale, std::log(rows) / std::log(length));
  with_rows.insert(forward ? with_rows.end() : with_rows.begin(), plain(axis, rows, direction, row_scale));
  Transform with_columns = plain(axis + 1, columns, direction, scale / row_scale);
  const Index kept_rows = unfolds ? rows / 2 + 1 : rows;
  if (unfolds) with_rows[0] = {axis, rows, direction, true, {kept_rows, kept_rows}, {rows, rows}, row_scale};
  const Index kept = real && !unfolds ? ceil_div(length / 2 + 1, rows) : columns;
  (forward ? with_columns.after.to : with_columns.before.from) = kept;

  Job result{.caller_axes = job.caller_axes};
  result.caller_axes.insert(result.caller_axes.begin() + axis, job.caller_axes[axis]);
  const Array& input = job.input_array();
  int array = result.input(
      {with_two(input.shape, axis, kept_rows, forward ? columns : kept), input.type, input.name});
  // The product of the indices is exact, so the angle is right to a double's precision however long the line.
  const expr::Expr turns =
      (forward ? -2.0 : 2.0) / static_cast<double>(length) * (expr::index(axis) * expr::index(axis + 1));
  const auto twiddled = [&](int half_done) {
    return result.pointwise("twiddle", result[half_done] * exp(std::complex(0.0, std::numbers::pi) * turns));
  };
  if (forward) {
    if (real) array = result.copy(array, complex_of(input.type));
    array = result.transform(twiddled(result.transform(array, with_rows)), with_columns);
  } else if (unfolds) {
    array = result.pointwise("unfold",
                             where(mode_of(split) > half_of(split), conj(result[array]), result[array]));
    array = result.transform(twiddled(result.transform(array, with_columns)), with_rows);
  } else {
    if (real) array = result.pointwise("weights of a half spectrum", weighted_half(result[array], split));
    array = result.transform(twiddled(result.transform(array, with_columns)), with_rows);
    if (real) array = result.copy(array, real_of(input.type));
  }
  result.output(array, job.output_array().name);
  return result;
}

}  // namespace bigfft::detail
