#include "job/call.hpp"

#include <fmt/format.h>

namespace bigfft::detail {

std::vector<double> Call::numbers(const Numbers& changed) const {
  if (own_numbers) return own_numbers(changed);
  if (!changed.empty())
    throw InvalidArgument(
        fmt::format("the plan has no number '{:.40}'; only programs do", changed.begin()->first));
  std::vector<double> values = job.arguments;
  values.resize(job.numbers * product(job.separate));
  return values;
}

Outline Call::outline() const {
  const auto layouts = [](const std::vector<Argument>& arguments) {
    std::vector<ArrayLayout> list;
    for (const Argument& argument : arguments) {
      if (!argument.address)
        list.push_back({argument.type, box_of(argument.shape), {}, argument.name, argument.is_spectrum});
    }
    return list;
  };
  return {{layouts(named ? named->inputs : inputs), layouts(named ? named->outputs : outputs)},
          job.sums() > 0 || !job.checked_sums.empty()};
}

}  // namespace bigfft::detail
