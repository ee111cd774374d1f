#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <limits>

#include "operations/description.hpp"
#include "operations/shared/basics.hpp"

namespace bigfft::detail {
namespace {

/// Each value over its magnitude, or 0.
expr::Expr phase_of(const Job& job, int array) {
  const expr::Expr value = widened(job[array]);
  const expr::Expr magnitude = abs(value);
  return stored_as(value / where(equal(magnitude, 0), 1, magnitude), job.arrays[array].type);
}

/// The peak's state comes first among the job's numbers.
constexpr Index peak_numbers = 3;

Index cells_in_batch(const Shape& shape, const std::vector<int>& axes) {
  Index cells = 1;
  for (const int axis : axes) cells *= shape[axis];
  return cells;
}

/// Adds the step that finds a level for an input: its mean. Batches may differ widely, so theirs is the least
/// value.
void find_level(Job& job, std::size_t input, Index cells) {
  const Array array = job.input_array(input);
  const Index first = std::max(peak_numbers, job.numbers);
  const expr::Expr value = widened(job[job.inputs[input]]);
  const expr::Expr share = value * (1 / static_cast<double>(product(array.shape)));
  if (product(array.shape) == cells)
    return job.reduce({"mean", {expr::Reduction::Kind::sum}, first}, {real(share), imag(share)}, array);
  job.reduce({"least value", {expr::Reduction::Kind::highest}, first}, {-real(value)}, array);
}

/// A value of the input's precision, or 0 in a job that finds no levels.
expr::Expr level_of(const Job& job, std::size_t input) {
  const std::vector<const Reduce*> found = job.reductions();
  if (found.empty() || found[0]->reduction.kind == expr::Reduction::Kind::peak) return 0;
  const Index first = found[std::min(input, job.inputs.size() - 1)]->first;
  const bool is_mean = found[0]->reduction.kind == expr::Reduction::Kind::sum;
  const expr::Expr level =
      is_mean ? complex(expr::number(first), expr::number(first + 1)) : maximum(-expr::number(first), 0);
  return widened(stored_as(level, job.input_array().type));
}

/// What the two levels alone add to every value of the correlation.
expr::Expr floor_of(const Job& job) {
  return static_cast<double>(cells_in_batch(job.input_array().shape, listed(job.transformed_axes()))) *
         level_of(job, 0) * conj(level_of(job, 1));
}

// In single precision, the rounding of what a high level adds to a correlation would hide its peak. So the
// inputs lose their levels first, and the result gets them back after the search.
Job correlation_job(const Field& field, const Correlation& correlation) {
  const std::vector<int> axes = FieldGrid(field).axes();
  const std::vector<Transform> forward = forward_transforms(field.shape, field.type, axes);
  const Index cells = cells_in_batch(field.shape, axes);
  const bool levels = !correlation.phase && !is_double(field.type);
  Job job;
  job.input({field.shape, field.type, "input"});
  if (correlation.paired) job.input({field.shape, field.type, "second input"});
  std::vector<int> spectra;
  for (std::size_t input = 0; input < job.inputs.size(); ++input) {
    int array = job.inputs[input];
    if (levels) {
      find_level(job, input, cells);
      array =
          job.pointwise("subtraction of the level", job[array] - stored_as(level_of(job, input), field.type));
    }
    spectra.push_back(job.transform(array, forward));
  }
  const auto factor = [&](int spectrum) {
    return correlation.phase ? phase_of(job, spectrum) : job[spectrum];
  };
  expr::Expr product = factor(spectra.front()) * conj(factor(spectra.back()));
  if (levels) {
    expr::Expr is_mean = 1;
    for (const int axis : axes) is_mean = is_mean & equal(expr::index(axis), 0);
    const auto whole = [&](std::size_t input) {
      return stored_as(static_cast<double>(cells) * level_of(job, input), field.type);
    };
    product = product +
              where(is_mean, whole(0) * conj(job[spectra.back()]) + job[spectra.front()] * conj(whole(1)), 0);
  }
  const int relief = job.transform(
      job.pointwise(correlation.phase ? "phase difference" : "product with the conjugate", product),
      undoing(forward));
  const expr::Expr value = widened(job[relief]) + floor_of(job);
  job.output(levels ? job.pointwise("addition of the levels", value) : relief);
  job.reduce({"search for the peak", {expr::Reduction::Kind::peak}},
             {value.is_complex() ? abs(value) - abs(floor_of(job)) : widened(job[relief]),
              expr::offset_in(field.shape) + 1},
             job.output_array());
  return job;
}

Peak peak_of(const Job& job, const std::vector<double>& sums) {
  const std::vector<int> order = inverse_order(job.caller_axes);
  const Shape shape = picked(job.output_array().shape, order);
  const double rounding = with_precision(job.output_array().type, []<class Real>(Real) -> double {
    return 8 * std::numeric_limits<Real>::epsilon();
  });
  const expr::Expr floor = floor_of(job);
  const double height = sums[0] + expr::Formula({floor.is_complex() ? abs(floor) : floor}).evaluate(sums)[0];
  const double lead = sums[0] - sums[2];
  Peak peak{.height = is_complex(job.output_array().type) || is_double(job.output_array().type)
                          ? height
                          : static_cast<float>(height),
            .distinct = lead > rounding * std::abs(sums[0]) &&
                        lead > 8 * std::numeric_limits<double>::epsilon() * std::abs(height)};
  auto offset = static_cast<Index>(sums[1]) - 1;
  for (auto axis = shape.size(); axis-- > 0; offset /= shape[axis]) {
    const Index index = offset % shape[axis];
    if (has(job.transformed_axes(), order[axis]))
      peak.shift.push_back(2 * index < shape[axis] ? index : index - shape[axis]);
  }
  std::ranges::reverse(peak.shift);
  return peak;
}

void report_peak(const Job& job, const std::vector<double>& sums, Report& report) {
  const Peak peak = peak_of(job, sums);
  report.results = {{"shift", peak.shift, true}, {"peak", peak.height}, {"peak_is_distinct", peak.distinct}};
  if (!peak.distinct) {
    report.messages.emplace_back(
        "warning: the correlation has no single peak, as another value is as high to rounding");
  } else {
    report.messages.push_back(fmt::format(
        "the peak of {:.4g} is at the shift {}, if the arrays are periodic; for others, use register",
        peak.height, fmt::join(peak.shift, ",")));
  }
}

Recipe correlation_recipe(const Correlation& correlation, const Subject& subject) {
  Recipe recipe = recipe_of(correlation_job(subject.field, correlation));
  recipe.call.conclude = report_peak;
  return recipe;
}

}  // namespace

Description describe_correlate() {
  return described(
      correlation_recipe,
      {.summary = "Correlate two periodic arrays; to line up images, use register",
       .example = "--in t0.tif --with t1.tif --phase",
       .parameters = {second_field("with", &Correlation::paired,
                                   "the array to line up with the input (default: the input itself)"),
                      flag("phase", &Correlation::phase,
                           "give every mode the same weight, for a sharp peak")},
       .output = Description::Output::shifts});
}

}  // namespace bigfft::detail
