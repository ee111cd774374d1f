#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "operations/description.hpp"

namespace bigfft::detail {

// Each is in the file of its name.
Description describe_transform(), describe_filter(), describe_convolve(), describe_deconvolve(),
    describe_psf(), describe_correlate(), describe_register(), describe_resample(), describe_poisson(),
    describe_spectrum(), describe_program(), describe_operator(), describe_pipeline(), describe_problem(),
    describe_sequence();

/// In the order in which help lists them.
const std::vector<Description>& descriptions() {
  static const std::vector<Description> all{describe_transform(),  describe_filter(),   describe_convolve(),
                                            describe_deconvolve(), describe_psf(),      describe_correlate(),
                                            describe_register(),   describe_resample(), describe_poisson(),
                                            describe_spectrum(),   describe_program(),  describe_operator(),
                                            describe_pipeline(),   describe_problem(),  describe_sequence()};
  return all;
}

const Description& description_of(std::string_view name) {
  const auto found = std::ranges::find(descriptions(), name, &Description::name);
  if (found != descriptions().end()) return *found;
  std::vector<std::string> names;
  for (const Description& description : descriptions()) {
    if (!description.summary.empty()) names.push_back(description.name);
  }
  throw InvalidArgument(fmt::format("there is no operation '{:.80}', only {}", name, fmt::join(names, ", ")));
}

}  // namespace bigfft::detail
