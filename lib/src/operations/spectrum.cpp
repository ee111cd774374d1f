#include <cmath>

#include "operations/description.hpp"
#include "recipes/recipes.hpp"

namespace bigfft::detail {
namespace {

void report_shells(const Job& job, const std::vector<double>& sums, Report& report) {
  PowerSpectrum shells = power_spectrum(job, sums);
  if (!std::isfinite(shells.frequency.back()))
    throw InvalidArgument("the frequencies overflow even in double precision; use a larger `spacing`");
  const auto add = [&](const char* name, auto& column) {
    if (!column.empty()) report.results.push_back({name, std::move(column)});
  };
  add("frequency", shells.frequency);
  add("power", shells.power);
  add("total", shells.total);
  add("modes", shells.modes);
  add("total_with", shells.total_with);
  add("cross", shells.cross);
  add("correlation", shells.correlation);
}

Recipe spectrum_recipe(const Shells& shells, const Subject& subject) {
  Recipe recipe = recipe_of(spectrum_job(subject.field, shells));
  recipe.call.conclude = report_shells;
  return recipe;
}

}  // namespace

Description describe_spectrum() {
  return described(
      spectrum_recipe,
      {.summary = "Take the power spectrum in shells of frequency",
       .example = "--in half1.mrc --with half2.mrc --plot fsc.svg",
       .parameters = {parameter("bins", &Shells::bins, "N",
                                "the last shell (default: half the shortest transformed axis)")
                          .within(1, std::numeric_limits<int>::max()),
                      parameter("window", &Shells::window, "NAME",
                                "none (default), or hann for data that is not periodic")
                          .among({"none", "hann"}),
                      parameter("max_frequency", &Shells::max_frequency, "F",
                                "the last shell's frequency (default: Nyquist)"),
                      second_field(
                          "with", &Shells::paired,
                          "a second array, for the cross-spectrum and the Fourier shell correlation")},
       .spacing = Description::Spacing::file,
       .output = Description::Output::table});
}

}  // namespace bigfft::detail
