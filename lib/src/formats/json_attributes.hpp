#pragma once

#include "formats/attributes.hpp"
#include "formats/json.hpp"

namespace bigfft::detail::formats {

/// A number, a text, or a list of either. Anything else gives an attribute without values.
Attribute attribute_from_json(const Json& value);
/// Empty unless it is an object.
Attributes attributes_from_json(const Json& object);

Json attributes_as_json(const Attributes& attributes);

}  // namespace bigfft::detail::formats
