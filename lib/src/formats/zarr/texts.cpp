#include "formats/zarr/texts.hpp"

#include <bigfft/errors.hpp>

#include "formats/bytes.hpp"

namespace bigfft::detail::formats::zarr {
namespace {

/// Empty if it is absent, damaged or too large.
std::string unpacked_chunk(const Layout& layout, Index first) {
  std::string bytes = read_bytes(layout.file_at({first}), 0, most_axis_text_bytes);
  for (auto codec = layout.codecs.rbegin(); codec != layout.codecs.rend(); ++codec) {
    const Bytes room = make_bytes(most_axis_text_bytes);
    const auto size =
        unpack(*codec, std::as_bytes(std::span(bytes)), std::span(room.get(), most_axis_text_bytes));
    bytes.assign(reinterpret_cast<const char*>(room.get()), size.value_or(0));
  }
  return bytes;
}

/// The inverse of `chunk_of_texts`, as far as the chunk is whole.
std::vector<std::string> varying_texts_in(std::string_view bytes) {
  std::vector<std::string> texts;
  for (std::size_t at = 4; at + 4 <= bytes.size() && std::ssize(texts) <= most_axis_texts;) {
    const std::size_t size = number_at<std::uint32_t>(bytes, at, std::endian::little);
    if (at + 4 + size > bytes.size()) break;
    texts.emplace_back(bytes.substr(at + 4, size));
    at += 4 + size;
  }
  return texts;
}

std::vector<std::string> texts_in_chunk(std::string_view bytes, const TextFormat& format) {
  if (format.bytes == 0) return varying_texts_in(bytes);
  std::vector<std::string> texts =
      cut_every(bytes.substr(0, (most_axis_texts + 1) * format.bytes), format.bytes);
  if (format.utf_32) {
    for (std::string& text : texts) text = as_utf8<char32_t>(text, *format.utf_32);
  }
  return texts;
}

}  // namespace

std::vector<std::string> read_texts(const Node& node) try {
  const std::optional<TextFormat> format = node.text();
  const Shape shape = node.shape();
  if (!format || shape.size() != 1 || shape[0] > most_axis_texts) return {};
  const Layout layout = node.layout();
  if (layout.sharding) return {};
  std::vector<std::string> texts;
  for (Index bytes = 0; std::ssize(texts) < shape[0];) {
    const std::string chunk = unpacked_chunk(layout, std::ssize(texts));
    const std::vector<std::string> more = texts_in_chunk(chunk, *format);
    bytes += std::ssize(chunk);
    if (std::ssize(more) != layout.chunk[0] || bytes > most_axis_text_bytes) return {};
    texts.insert(texts.end(), more.begin(), more.end());
  }
  texts.resize(shape[0]);
  return texts;
} catch (const Error&) {
  return {};  // The array's own values may be sound, and no job needs more.
}

std::string chunk_of_texts(const std::vector<std::string>& texts) {
  std::string bytes;
  const auto add_count = [&](std::size_t count) {
    for (const int shift : {0, 8, 16, 24}) bytes += static_cast<char>(count >> shift);
  };
  add_count(texts.size());
  for (const std::string& text : texts) {
    add_count(text.size());
    bytes += text;
  }
  return bytes;
}

}  // namespace bigfft::detail::formats::zarr
