#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>

#include "formats/bytes.hpp"
#include "formats/mrc/mrc.hpp"

// Each label is one attribute: "bigfft_axis_names t,y,x".
namespace bigfft::detail::formats::mrc {

void write_labels(const Metadata& metadata, const Shape& shape, Header& header) {
  if (!metadata.is_picture && std::ranges::none_of(metadata.axes, is_batch_axis)) return;
  Metadata kept{.is_picture = metadata.is_picture};
  for (const Axis& axis : metadata.axes) {
    const auto is_letter = [](unsigned char letter) { return letter < 0x80 && std::isalnum(letter) != 0; };
    const bool fits = axis.name.size() <= 14 && std::ranges::all_of(axis.name, is_letter);
    kept.axes.push_back({.name = fits ? axis.name : "", .role = role_of(axis)});
  }
  for (const auto& [name, attribute] : axis_attributes(kept, shape)) {
    const Shape numbers(attribute.numbers.begin(), attribute.numbers.end());
    const std::string text =
        fmt::format("{} {}{}", name, fmt::join(attribute.texts, ","), fmt::join(numbers, ","));
    auto& label = header.labels.at(header.label_count++);
    label.fill(' ');
    text.copy(label.data(), label.size());
  }
}

Attributes read_labels(const Header& header) {
  Attributes attributes;
  for (int i = 0; i < std::min<Index>(header.label_count, std::ssize(header.labels)); ++i) {
    const auto& label = header.labels.at(i);
    const std::vector<std::string_view> words = split(trimmed({label.data(), label.size()}), ' ');
    if (words.size() != 2 || !words[0].starts_with("bigfft_")) continue;
    Attribute& attribute = attributes[std::string(words[0])] = {};
    for (const std::string_view value : split(words[1], ',')) {
      attribute.texts.emplace_back(value);
      if (const auto number = to_number<Index>(value)) attribute.numbers.push_back(*number);
    }
  }
  return attributes;
}

}  // namespace bigfft::detail::formats::mrc
