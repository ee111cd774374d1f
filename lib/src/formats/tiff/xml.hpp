#pragma once

#include <pugixml.hpp>

#include <bigfft/types.hpp>

namespace bigfft::detail::formats::tiff {

/// Refuses `label` if the text is not XML, or has far more elements than that many pages need.
pugi::xml_document parse_xml(const std::string& text, const std::string& label, Index pages);

/// The children with this name, in any namespace.
std::vector<pugi::xml_node> children_of(pugi::xml_node parent, std::string_view name);

}  // namespace bigfft::detail::formats::tiff
