#include "operations/parameter.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace bigfft::detail {

void Setter::set(void* settings, std::string_view text) const {
  if (!read) throw InvalidArgument(fmt::format("`{}` is an array, and no text can give it", name));
  try {
    read(settings, text, *this);
  } catch (const InvalidArgument& error) {
    throw InvalidArgument(fmt::format("`{}` {}: {}", name, text, error.what()));
  }
}

Setter Setter::among(std::vector<std::string> names) && {
  choices = std::move(names);
  return std::move(*this);
}

Setter Setter::within(Index lowest, Index highest) && {
  least = lowest;
  most = highest;
  return std::move(*this);
}

Setter Setter::is_required() && {
  required = true;
  return std::move(*this);
}

Setter Setter::is_positional() && {
  positional = true;
  return std::move(*this);
}

Setter Setter::repeating() && {
  repeats = true;
  return std::move(*this);
}

Setter Setter::for_each_axis() && {
  per_axis = true;
  return std::move(*this);
}

Setter Setter::on_arrays_only() && {
  arrays_only = true;
  return std::move(*this);
}

Setter Setter::measuring(Unit quantity) && {
  unit = quantity;
  return std::move(*this);
}

Setter Setter::read_whole(Index limit) && {
  most_values = limit;
  read_once = true;
  return std::move(*this);
}

const Setter& setter_named(std::span<const Setter> setters, std::string_view name, std::string_view owner) {
  const auto found = std::ranges::find(setters, name, &Setter::name);
  if (found != setters.end()) return *found;
  std::vector<std::string> names;
  for (const Setter& setter : setters) names.push_back(setter.name);
  throw InvalidArgument(fmt::format("{} has no parameter '{:.80}'{}{}", owner, name,
                                    names.empty() ? "" : ", only ", fmt::join(names, ", ")));
}

}  // namespace bigfft::detail
