#pragma once

#include <nlohmann/json.hpp>
#include <optional>

// Values from a file may be nested to any depth, and copying or printing them recurses, so these do neither.
namespace bigfft::detail::formats {

using Json = nlohmann::json;

/// Null if there is no such member.
inline const Json& member(const Json& object, const char* key) {
  static const Json null;
  const auto found = object.find(key);
  return found == object.end() ? null : *found;
}

inline const Json& item(const Json& list, std::size_t index) {
  static const Json null;
  return list.is_array() && index < list.size() ? list[index] : null;
}

inline std::string text_of(const Json& value) { return value.is_string() ? value.get<std::string>() : ""; }

/// Nothing unless it is a list of whole numbers from 0 to 2^62.
inline std::optional<std::vector<std::int64_t>> lengths_of(const Json& list) {
  if (!list.is_array()) return {};
  std::vector<std::int64_t> lengths;
  for (const Json& length : list) {
    if (!length.is_number_unsigned() || length.get<std::uint64_t>() > std::uint64_t{1} << 62) return {};
    lengths.push_back(length.get<std::int64_t>());
  }
  return lengths;
}

}  // namespace bigfft::detail::formats
