#include "formats/tiff/xml.hpp"

#include <fmt/format.h>

#include <bigfft/errors.hpp>

#include "formats/bytes.hpp"

namespace bigfft::detail::formats::tiff {

pugi::xml_document parse_xml(const std::string& text, const std::string& label, Index pages) {
  // Each takes about 64 bytes, however short its text.
  const Index most_items = 750'000 + 64 * pages;
  if (std::ranges::count(text, '<') + std::ranges::count(text, '=') > most_items)
    throw InvalidArgument(
        fmt::format("{} is past the limit of {} XML tags and attributes", label, most_items));
  pugi::xml_document document;
  const pugi::xml_parse_result result = document.load_buffer(
      text.data(), text.size(), pugi::parse_default | pugi::parse_embed_pcdata, pugi::encoding_utf8);
  if (!result) refuse_damaged(label, fmt::format("its XML is broken at byte {}", result.offset));
  return document;
}

std::vector<pugi::xml_node> children_of(pugi::xml_node parent, std::string_view name) {
  std::vector<pugi::xml_node> found;
  for (const pugi::xml_node child : parent) {
    const std::string_view full = child.name();
    if (full.substr(full.find(':') + 1) == name) found.push_back(child);
  }
  return found;
}

}  // namespace bigfft::detail::formats::tiff
