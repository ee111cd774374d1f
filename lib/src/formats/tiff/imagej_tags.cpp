#include "formats/tiff/imagej_tags.hpp"

#include "formats/bytes.hpp"

// The first block lists kinds of blocks, each with its count, and those follow in that order.
namespace bigfft::detail::formats::tiff {
namespace {

constexpr std::uint32_t imagej_mark = 0x494a494a;  // "IJIJ"
constexpr std::uint32_t label_kind = 0x6c61626c;   // "labl"
constexpr std::uint32_t table_kind = 0x6c757473;   // "luts"

}  // namespace

std::u16string as_utf16(const std::string& text) try {
  return std::filesystem::path(std::u8string(text.begin(), text.end())).u16string();
} catch (const std::filesystem::filesystem_error&) {
  return {};
}

std::string usual_table(Index channel) {
  constexpr std::array<std::uint32_t, 7> colours{0xff0000, 0x00ff00, 0x0000ff, white,
                                                 0x00ffff, 0xff00ff, 0xffff00};
  return ramp_to(channel < std::ssize(colours) ? colours.at(channel) : white);
}

ImageJTags ImageJTags::from(std::string_view lengths, std::string_view blocks, std::endian order) {
  const auto next_block = [&]() -> std::optional<std::string_view> {
    if (lengths.size() < 4 || number_at<std::uint32_t>(lengths, 0, order) > blocks.size()) return {};
    const std::string_view block = blocks.substr(0, number_at<std::uint32_t>(lengths, 0, order));
    lengths.remove_prefix(4);
    blocks.remove_prefix(block.size());
    return block;
  };
  const std::string_view kinds = next_block().value_or("");
  if (kinds.size() < 4 || number_at<std::uint32_t>(kinds, 0, order) != imagej_mark) return {};
  ImageJTags tags;
  for (std::size_t at = 4; at + 8 <= kinds.size(); at += 8) {
    const auto kind = number_at<std::uint32_t>(kinds, at, order);
    for (auto count = number_at<std::uint32_t>(kinds, at + 4, order); count > 0; --count) {
      const std::optional<std::string_view> block = next_block();
      if (!block) return tags;
      if (kind == label_kind) tags.labels.push_back(as_utf8<char16_t>(*block, order));
      if (kind == table_kind) tags.tables.emplace_back(block->size() == colour_table_bytes ? *block : "");
    }
  }
  return tags;
}

ImageJTags::Stored ImageJTags::stored() const {
  Stored result;
  std::string kinds;
  const auto add = [&](std::string_view block) {
    result.lengths.push_back(static_cast<std::uint32_t>(block.size()));
    result.blocks += block;
  };
  if (!labels.empty()) kinds += bytes_of(label_kind) + bytes_of(static_cast<std::uint32_t>(labels.size()));
  if (tables.size() > 1) kinds += bytes_of(table_kind) + bytes_of(static_cast<std::uint32_t>(tables.size()));
  if (!kinds.empty()) add(bytes_of(imagej_mark) + kinds);
  for (const std::string& label : labels) {
    const std::u16string units = as_utf16(label);
    add({reinterpret_cast<const char*>(units.data()), 2 * units.size()});
  }
  if (tables.size() != 1) {
    std::ranges::for_each(tables, add);
  } else if (tables[0] != ramp_to(white)) {
    for (const unsigned char level : tables[0])
      result.colour_map.push_back(static_cast<std::uint16_t>(257 * level));
  }
  return result;
}

}  // namespace bigfft::detail::formats::tiff
