#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace bigfft::detail::formats {

/// For every format, in reading and writing. HDF5 keeps an attribute within 64 KiB.
constexpr std::int64_t most_attribute_values = 8000;
constexpr std::int64_t longest_attribute_text = 16 << 10;

/// A named value beside an array. It has neither numbers nor texts if it is of another kind, or very large.
struct Attribute {
  std::vector<long double> numbers{};
  std::vector<std::string> texts{};
  bool is_list = false;     ///< Even if it has one value.
  bool is_integer = false;  ///< Its numbers are stored as integers.
  bool is_complex = false;  ///< Its numbers are the parts of one value.
};

using Attributes = std::map<std::string, Attribute, std::less<>>;

/// Empty unless the attribute is there and is real numbers.
inline std::vector<long double> numbers_in(const Attributes& attributes, std::string_view name) {
  const auto found = attributes.find(name);
  return found == attributes.end() || found->second.is_complex ? std::vector<long double>()
                                                               : found->second.numbers;
}

inline std::vector<std::string> texts_in(const Attributes& attributes, std::string_view name) {
  const auto found = attributes.find(name);
  return found == attributes.end() ? std::vector<std::string>() : found->second.texts;
}

/// Empty unless the attribute is there and is one text.
inline std::string text_in(const Attributes& attributes, std::string_view name) {
  const std::vector<std::string> texts = texts_in(attributes, name);
  return texts.size() == 1 ? texts[0] : "";
}

}  // namespace bigfft::detail::formats
