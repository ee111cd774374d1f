#include "operations/program/line_up.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include <bigfft/errors.hpp>

#include "operations/program/compile.hpp"
#include "support/text.hpp"

namespace bigfft::detail {
namespace {

std::vector<bool> own_axes_on(const std::vector<std::string>& grid, const FieldAxes& field) {
  std::vector<std::size_t> places;
  for (const std::string& name : field.names) {
    const auto found = std::ranges::find(grid, lower_case(name), lower_case);
    if (!name.empty() && found != grid.end()) places.push_back(found - grid.begin());
  }
  if (places.size() < field.names.size() || field.names.size() == grid.size()) {
    places.resize(field.names.size());
    std::iota(places.begin(), places.end(), grid.size() - places.size());
  } else if (std::ranges::adjacent_find(places, std::greater_equal()) != places.end()) {
    throw InvalidArgument(
        fmt::format("{} has its axes in another order than the other inputs; transpose it", field.label));
  }
  std::vector<bool> is_own(grid.size());
  for (const std::size_t place : places) is_own[place] = true;
  return is_own;
}

}  // namespace

std::vector<InputRole> input_roles(const std::string& text, const std::vector<std::string>& names) {
  const std::map<std::string, InputUse> uses = input_uses(text);
  const auto is_read = [&](const std::string& name) { return uses.contains(name); };
  const bool reads_none = std::ranges::none_of(names, is_read);
  std::vector<InputRole> roles;
  roles.reserve(names.size());
  for (const std::string& name : names)
    roles.push_back({is_read(name) || reads_none, is_read(name) && uses.at(name).only_indexed});
  return roles;
}

std::vector<std::vector<bool>> line_up(const std::vector<FieldAxes>& fields, std::size_t least_rank) {
  std::size_t rank = least_rank;
  for (const FieldAxes& field : fields) rank = std::max(rank, field.names.size());
  const auto named = std::ranges::find_if(fields, [&](const FieldAxes& field) {
    return field.names.size() == rank && !std::ranges::all_of(field.names, &std::string::empty);
  });
  const auto grid = named != fields.end() ? named->names : std::vector<std::string>(rank);
  std::vector<std::vector<bool>> own_axes;
  own_axes.reserve(fields.size());
  for (const FieldAxes& field : fields) own_axes.push_back(own_axes_on(grid, field));
  return own_axes;
}

}  // namespace bigfft::detail
