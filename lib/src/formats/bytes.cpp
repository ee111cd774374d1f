#include "formats/bytes.hpp"

#include <fmt/format.h>

#include <bigfft/errors.hpp>

#include "stores/file.hpp"

namespace bigfft::detail::formats {

void refuse_damaged(const std::string& label, const std::string& reason) {
  throw InvalidArgument(fmt::format(
      "cannot read {}: {}; the file is damaged or incomplete, so copy or save it again", label, reason));
}

std::string read_bytes(const std::filesystem::path& file, Index offset, Index count) {
  std::optional<File> opened;
  try {
    // Opening a pipe would wait for ever.
    if (std::error_code ignored; std::filesystem::is_other(file, ignored))
      throw InvalidArgument(fmt::format("{} is not a regular file", file.string()));
    opened.emplace(file, File::Mode::read);
  } catch (const IoError& error) {
    throw InvalidArgument(error.what());
  }
  std::string bytes(std::clamp<Index>(opened->size() - offset, 0, count), '\0');
  opened->read(offset, std::as_writable_bytes(std::span(bytes)));
  return bytes;
}

Index saturated_size(const Shape& shape, Index element) {
  constexpr Index most = Index{1} << 62;
  for (const Index length : shape) {
    if (__builtin_mul_overflow(element, length, &element) || element > most) element = most;
  }
  return element;
}

std::string_view trimmed(std::string_view text) {
  constexpr std::string_view blanks(" \t\r\n\0", 5);
  text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
  return text.substr(0, text.find_last_not_of(blanks) + 1);
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (std::size_t end = 0; end != std::string_view::npos; text.remove_prefix(end + 1)) {
    end = text.find(separator);
    parts.push_back(text.substr(0, end));
  }
  return parts;
}

std::vector<std::string> cut_every(std::string_view bytes, std::size_t width) {
  std::vector<std::string> texts;
  for (; bytes.size() >= width; bytes.remove_prefix(width)) texts.emplace_back(bytes.substr(0, width));
  return texts;
}

double as_decimal(float value) { return to_number<double>(fmt::format("{}", value)).value_or(value); }

}  // namespace bigfft::detail::formats
