#include "formats/json_attributes.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "support/numbers.hpp"

namespace bigfft::detail::formats {

Attribute attribute_from_json(const Json& value) {
  if (value.is_object() || value.is_discarded() || std::cmp_greater(value.size(), most_attribute_values))
    return {};
  Attribute attribute{.is_list = value.is_array(), .is_integer = true};
  // A value that is no list counts as a list of itself.
  for (const Json& one : value) {
    if (one.is_string()) attribute.texts.emplace_back(text_of(one).substr(0, longest_attribute_text).c_str());
    if (one.is_boolean()) attribute.numbers.push_back(one.get<bool>() ? 1 : 0);
    if (one.is_number()) attribute.numbers.push_back(one.get<long double>());
    attribute.is_integer &= one.is_number_integer() && std::abs(attribute.numbers.back()) < 0x1p63L;
  }
  return std::max(attribute.texts.size(), attribute.numbers.size()) == value.size() ? attribute : Attribute();
}

Attributes attributes_from_json(const Json& object) {
  Attributes attributes;
  if (!object.is_object()) return attributes;
  for (const auto& named : object.items()) attributes[named.key()] = attribute_from_json(named.value());
  return attributes;
}

Json attributes_as_json(const Attributes& attributes) {
  Json object = Json::object();
  for (const auto& [name, attribute] : attributes) {
    Json values(attribute.texts);
    for (const long double number : attribute.numbers)
      values.push_back(attribute.is_integer ? Json(static_cast<Index>(number))
                                            : Json(static_cast<double>(number)));
    if (!values.empty()) object[name] = attribute.is_list || values.size() > 1 ? values : values[0];
  }
  return object;
}

}  // namespace bigfft::detail::formats
