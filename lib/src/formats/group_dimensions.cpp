#include "formats/group_dimensions.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace bigfft::detail::formats {
namespace {

bool same_projection(const Attributes& a, const Attributes& b) {
  return std::ranges::equal(a, b, [](const auto& one, const auto& other) {
    return one.first == other.first && one.second.numbers == other.second.numbers &&
           one.second.texts == other.second.texts;
  });
}

}  // namespace

GroupDimension dimension_of(const Axis& axis, Index length, std::vector<double> values) {
  if (!axis.texts.empty()) return {.length = length, .texts = axis.texts};
  if (values.empty()) return {length};
  return {length, std::move(values), axis.unit, text_in(axis.notes, "calendar")};
}

GroupNames::Claim GroupNames::claim(const std::string& wanted, const GroupDimension& dimension) {
  // Readers take a name that starts with dim_ for no name, and keep the one in the array's attributes.
  const std::string stem = wanted.starts_with("dim_") ? wanted : "dim_" + wanted;
  for (int attempt = 1;; ++attempt) {
    const std::string name = attempt == 1 ? wanted : fmt::format("{}_{}", stem, attempt);
    if (others.contains(name) || projections.contains(name)) continue;
    const auto [found, is_new] = dimensions.try_emplace(name, dimension);
    if (is_new || found->second == dimension) return {name, is_new};
  }
}

GroupNames::Claim GroupNames::claim(const Attributes& projection) {
  for (int attempt = 1;; ++attempt) {
    const std::string name = attempt == 1 ? "crs" : fmt::format("crs_{}", attempt);
    if (others.contains(name) || dimensions.contains(name)) continue;
    const auto [found, is_new] = projections.try_emplace(name, projection);
    if (is_new || same_projection(found->second, projection)) return {name, is_new};
  }
}

}  // namespace bigfft::detail::formats
