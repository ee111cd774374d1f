#pragma once

#include <map>
#include <set>

#include "formats/metadata.hpp"

namespace bigfft::detail::formats {

/// The arrays of a group that give an axis the same name share its length and its coordinates.
struct GroupDimension {
  Index length = 0;
  std::vector<double> values{};  ///< Empty if it has no coordinates that are numbers.
  std::string unit{};            ///< Of the values.
  std::string calendar{};
  std::vector<std::string> texts{};  ///< In place of `values`.

  bool has_coordinates() const { return !values.empty() || !texts.empty(); }
  bool operator==(const GroupDimension&) const = default;
};

GroupDimension dimension_of(const Axis& axis, Index length, std::vector<double> values);

/// Names the dimensions and map projections of a group, so that arrays share only those that are equal.
struct GroupNames {
  std::map<std::string, GroupDimension> dimensions{};
  std::map<std::string, Attributes> projections{};
  std::set<std::string> others{};  ///< What else the group holds.

  struct Claim {
    std::string name;
    bool is_new;
  };
  /// Under the name `wanted`, unless that stands for something else.
  Claim claim(const std::string& wanted, const GroupDimension& dimension);
  Claim claim(const Attributes& projection);
};

}  // namespace bigfft::detail::formats
