#pragma once

#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// Values from a file may be nested to any depth, and copying or printing them recurses, so these do neither.
namespace bigfft::detail::formats {

using Json = nlohmann::json;

/// Null if the text is not JSON. A bare NaN or Infinity becomes a string.
/// A member of the document, or of its "attributes", that has over 2^14 values
/// is skipped. Throws InvalidArgument, naming `label`, if the others have over 2^17.
Json parse_json(std::string_view text, const std::string& label);

/// Null if there is no such member. Throws InvalidArgument if it was skipped.
const Json& member(const Json& object, const char* key);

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
