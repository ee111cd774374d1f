#pragma once

#include <bit>

#include "formats/appearance.hpp"

// What ImageJ keeps in two tags of its own: one lists the lengths of blocks, and the other holds them.
namespace bigfft::detail::formats::tiff {

struct ImageJTags {
  std::vector<std::string> labels{};  ///< Of the pages.
  std::vector<std::string> tables{};  ///< Of the channels' colours.

  /// As much as makes sense of the two tags' bytes.
  static ImageJTags from(std::string_view lengths, std::string_view blocks, std::endian order);

  struct Stored {
    std::vector<std::uint32_t> lengths{};
    std::string blocks{};
    std::vector<std::uint16_t> colour_map{};  ///< TIFF's own tag holds the table of a lone channel.
  };
  /// In the machine's byte order.
  Stored stored() const;
};

/// The colours in which ImageJ shows a composite that has no tables.
std::string usual_table(Index channel);

/// Of UTF-8. Empty for any other bytes.
std::u16string as_utf16(const std::string& text);

}  // namespace bigfft::detail::formats::tiff
