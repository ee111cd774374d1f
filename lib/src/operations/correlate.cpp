#include <fmt/format.h>
#include <fmt/ranges.h>

#include "operations/description.hpp"
#include "recipes/recipes.hpp"

namespace bigfft::detail {
namespace {

void report_peak(const Job& job, const std::vector<double>& sums, Report& report) {
  const Peak peak = peak_of(job, sums);
  report.results = {{"shift", peak.shift, true}, {"peak", peak.height}, {"peak_is_distinct", peak.distinct}};
  if (!peak.distinct) {
    report.messages.emplace_back(
        "warning: the correlation has no single peak, as another value is as high to rounding; try `phase`, "
        "or "
        "double precision");
  } else {
    report.messages.push_back(
        fmt::format("the peak of {:.4g} is at the shift {}", peak.height, fmt::join(peak.shift, ",")));
  }
}

Recipe correlation_recipe(const Correlation& correlation, const Subject& subject) {
  Recipe recipe = recipe_of(correlation_job(subject.field, correlation, !correlation.paired));
  recipe.call.conclude = report_peak;
  return recipe;
}

}  // namespace

Description describe_correlate() {
  return described(
      correlation_recipe,
      {.summary = "Correlate two arrays, and find the shift between them",
       .example = "--in t0.tif --with t1.tif --phase",
       .parameters = {second_field("with", &Correlation::paired,
                                   "the array to line up with the input (default: the input itself)"),
                      flag("phase", &Correlation::phase,
                           "give every mode the same weight, for a sharp peak")},
       .output = Description::Output::shifts});
}

}  // namespace bigfft::detail
