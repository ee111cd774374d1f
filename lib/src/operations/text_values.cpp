#include "operations/text_values.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "expr/syntax.hpp"
#include "support/units.hpp"

namespace bigfft::detail {
namespace {

constexpr std::string_view size_units = "KMGTPE";
constexpr Index most_dims = 8;

using Spelling = std::pair<std::string_view, std::string_view>;

/// Signs that come with text pasted from a document, and what they stand for.
constexpr std::array<Spelling, 9> pasted_signs{{{"\u00d7", "x"},
                                                {"\u2212", "-"},
                                                {"\u2013", "-"},
                                                {"\u00b2", "^2"},
                                                {"\u00b3", "^3"},
                                                {"\u00a0", " "},
                                                {"\u202f", " "},
                                                {"\t", " "},
                                                {"\r", " "}}};

/// Other names for the values of options. Each counts only where its meaning is among the choices.
constexpr std::array<Spelling, 31> synonyms{{{"float32", "single"},
                                             {"float64", "double"},
                                             {"f4", "single"},
                                             {"f8", "double"},
                                             {"fp32", "single"},
                                             {"fp64", "double"},
                                             {"32", "single"},
                                             {"64", "double"},
                                             {"complex64", "single"},
                                             {"complex128", "double"},
                                             {"single", "float32"},
                                             {"double", "float64"},
                                             {"f4", "float32"},
                                             {"f8", "float64"},
                                             {"c8", "complex64"},
                                             {"c16", "complex128"},
                                             {"gpu", "cuda"},
                                             {"automatic", "auto"},
                                             {"orthonormal", "ortho"},
                                             {"zeros", "zero"},
                                             {"constant", "zero"},
                                             {"periodic", "wrap"},
                                             {"circular", "wrap"},
                                             {"symmetric", "reflect"},
                                             {"symm", "reflect"},
                                             {"wrap", "periodic"},
                                             {"fft", "dft"},
                                             {"dct", "dct2"},
                                             {"dst", "dst2"},
                                             {"dirichlet_neumann", "dirichlet-neumann"},
                                             {"neumann_dirichlet", "neumann-dirichlet"}}};

std::string_view trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(' '), text.size()));
  return text.substr(0, text.find_last_not_of(' ') + 1);
}

/// In lower case, with plain signs and without outer spaces.
std::string plain(std::string_view given) {
  std::string text(given);
  for (const auto& [sign, meaning] : pasted_signs) {
    for (std::size_t at = 0; (at = text.find(sign, at)) != std::string::npos;)
      text.replace(at, sign.size(), meaning);
  }
  std::ranges::transform(text, text.begin(), [](unsigned char letter) { return std::tolower(letter); });
  return std::string(trimmed(text));
}

/// The items of a list, which may be in brackets as Python, NumPy, MATLAB and h5ls print one.
std::string list_items(std::string_view given) {
  std::string text = plain(given);
  for (const std::string_view brackets : {"()", "[]", "{}"}) {
    if (!text.starts_with(brackets[0]) || !text.ends_with(brackets[1])) continue;
    text = trimmed(text.substr(1, text.size() - 2));
    if (text.ends_with(',')) text.pop_back();
    if (text.find_first_of(",x*") != std::string::npos) break;
    text.erase(std::unique(text.begin(), text.end(), [](char a, char b) { return a == ' ' && b == ' '; }),
               text.end());
    std::ranges::replace(text, ' ', ',');
  }
  return text;
}

std::vector<std::string_view> split_at(std::string_view text, std::string_view separators) {
  std::vector<std::string_view> parts;
  for (std::size_t end = 0; end != std::string_view::npos; text.remove_prefix(end + 1)) {
    end = text.find_first_of(separators);
    parts.push_back(text.substr(0, end));
  }
  return parts;
}

/// Nothing unless the whole text is a number that the type can hold.
template <class Number>
std::optional<Number> to_number(std::string_view given) {
  const std::string digits = plain(given);
  std::string_view text = digits;
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  Number value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc{} || end != text.data() + text.size()) return std::nullopt;
  return value;
}

/// The power of 1024 that a unit stands for: "", "B", "M", "MB", "Mi" or "MiB", in any case.
std::optional<int> unit_power(std::string_view text) {
  std::string unit(text);
  std::ranges::transform(unit, unit.begin(), [](unsigned char letter) { return std::toupper(letter); });
  if (unit.ends_with('B')) unit.pop_back();
  if (unit.empty()) return 0;
  if (unit.ends_with('I')) unit.pop_back();
  if (unit.size() != 1 || size_units.find(unit) == std::string_view::npos) return std::nullopt;
  return size_units.find(unit) + 1;
}

/// `text` is in lower case.
std::string unit_named(std::string_view text) {
  if (text == "a" || text == "ang") return "angstrom";
  if (text == "deg" || text == "degree" || text == "degrees" || text == "\u00b0") return "degrees";
  std::string unit = standard_unit(std::string(text));
  if (unit.empty())
    throw InvalidArgument("expected a number, or a length with a unit such as A, nm, um, mm, m, km or deg");
  return unit;
}

std::vector<std::string_view> split_numbers(std::string_view items) {
  // An x may join steps, but does not start a hexadecimal number.
  const bool has_x = items.find('x') != std::string::npos && !items.starts_with("0x");
  return split_at(items, has_x ? "x" : ",");
}

}  // namespace

std::size_t parse_choice(std::string_view text, std::span<const std::string> names) {
  const std::string word = plain(text);
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (word == names[i] || std::ranges::count(synonyms, Spelling(word, names[i])) != 0) return i;
  }
  throw InvalidArgument(fmt::format("expected one of {}", fmt::join(names, ", ")));
}

std::vector<std::size_t> parse_choices(std::string_view text, std::span<const std::string> names) {
  std::vector<std::size_t> choices;
  const std::string items = list_items(text);
  for (const std::string_view part : split_at(items, ",")) choices.push_back(parse_choice(part, names));
  return choices;
}

bool parse_flag(std::string_view text) {
  return parse_choice(text, std::array<std::string, 2>{"false", "true"}) == 1;
}

Index parse_integer(std::string_view text, Index least, Index most) {
  const auto value = to_number<Index>(text);
  if (value && *value >= least && *value <= most) return *value;
  throw InvalidArgument(fmt::format("expected a whole number from {} to {}", least, most));
}

std::uint64_t parse_seed(std::string_view text) {
  if (const auto seed = to_number<std::uint64_t>(text)) return *seed;
  throw InvalidArgument("expected a whole number from 0 to 2^64 - 1");
}

double parse_number(std::string_view text) {
  const auto value = to_number<double>(text);
  if (value && std::isfinite(*value)) return *value;
  throw InvalidArgument("expected a finite number, such as 0.25 or 1e-3");
}

ProgramNumber parse_complex(std::string_view given) {
  std::string text = plain(given);
  if (text.starts_with('(') && text.ends_with(')')) text = text.substr(1, text.size() - 2);
  if (!text.ends_with('j')) return parse_number(text);
  text.pop_back();
  // The imaginary part starts at the last sign that is not an exponent's.
  std::size_t sign = text.find_last_of("+-");
  if (sign != std::string::npos && sign > 0 && text[sign - 1] == 'e')
    sign = text.find_last_of("+-", sign - 1);
  if (sign == std::string::npos || sign == 0) return std::complex(0.0, parse_number(text));
  return std::complex(parse_number(text.substr(0, sign)),
                      (text[sign] == '-' ? -1 : 1) * parse_number(text.substr(sign + 1)));
}

std::pair<std::string, std::string> parse_named(std::string_view text, const char* form) {
  const std::size_t equals = text.find('=');
  const std::string_view name = trimmed(text.substr(0, equals));
  if (equals == std::string_view::npos || equals + 1 == text.size() || !expr::is_name(name))
    throw InvalidArgument(fmt::format("expected {}", form));
  // In "u = file", neither space is meant.
  const std::string_view value = text.substr(equals + 1);
  return {std::string(name), std::string(text[equals - 1] == ' ' ? trimmed(value) : value)};
}

std::vector<double> parse_numbers(std::string_view text) {
  std::vector<double> numbers;
  const std::string items = list_items(text);
  for (const std::string_view part : split_numbers(items)) numbers.push_back(parse_number(part));
  return numbers;
}

Measures parse_measures(std::string_view text) {
  if (text.find("Mm") != std::string_view::npos)
    throw InvalidArgument("Mm could be megametres or millimetres; give km or mm");
  Measures measures;
  bool has_bare_number = false;
  std::string items = list_items(text);
  std::erase_if(items, [](char letter) { return letter == '\'' || letter == '"'; });
  for (const std::string_view part : split_numbers(items)) {
    const std::size_t end = part.find_last_of("0123456789.") + 1;
    const double value = parse_number(part.substr(0, end));
    if (trimmed(part.substr(end)).empty()) {
      has_bare_number |= value != 0;
      measures.values.push_back(value);
      continue;
    }
    const Measures own{{value}, unit_named(trimmed(part.substr(end)))};
    if (measures.unit.empty()) measures.unit = own.unit;
    const auto alike = measures_in(own, measures.unit);
    if (!alike) throw InvalidArgument(fmt::format("{} does not convert to {}", own.unit, measures.unit));
    measures.values.push_back(alike->front());
  }
  if (has_bare_number && !measures.unit.empty())
    throw InvalidArgument("give every value its unit, as in 0.5um,0.1um,0.1um, or give none a unit");
  return measures;
}

std::optional<std::vector<double>> measures_in(const Measures& measures, const std::string& unit) {
  if (measures.unit == unit) return measures.values;
  const std::optional<double> factor = converted(1, measures.unit, unit);
  if (!factor) return {};
  std::vector<double> values = measures.values;
  for (double& value : values) value *= *factor;
  return values;
}

std::vector<int> parse_axes(std::string_view text) {
  std::vector<int> axes;
  const std::string items = list_items(text);
  for (const std::string_view part : split_at(items, ",")) {
    const auto axis = to_number<int>(part);
    if (!axis) throw InvalidArgument("expected axis numbers or names, such as 0,2 or -1 or y,x");
    axes.push_back(*axis);
  }
  return axes;
}

std::vector<std::string> parse_axis_names(std::string_view text) {
  std::string items = list_items(text);
  if (std::ranges::none_of(items,
                           [](unsigned char letter) { return std::isalpha(letter) != 0 || letter >= 0x80; }))
    return {};
  std::erase_if(items, [](char letter) { return letter == '\'' || letter == '"'; });
  const bool is_bracketed = plain(text).find_first_of("([{") == 0;
  std::vector<std::string> names;
  for (const std::string_view part :
       split_at(items, is_bracketed && items.find(',') == std::string::npos ? " " : ","))
    names.emplace_back(trimmed(part));
  return names;
}

Shape parse_dims(std::string_view text) {
  Shape dims;
  std::string items = list_items(text);
  for (std::size_t at = 0; (at = items.find("**")) != std::string::npos;) items.replace(at, 2, "^");
  for (const std::string_view term : split_at(items, "x*,")) {
    const std::size_t caret = term.find('^');
    const auto length = to_number<Index>(term.substr(0, caret));
    const auto repeats = caret == std::string_view::npos ? 1 : to_number<Index>(term.substr(caret + 1));
    if (length < 1 || repeats < 1) {
      throw InvalidArgument("expected lengths from 1 to 2^50, written as 256^3, 256x256x128 or 256,256,128");
    }
    if (*repeats > most_dims - std::ssize(dims)) {
      throw InvalidArgument(
          fmt::format("expected at most {} axes; 256^3 means three of length 256", most_dims));
    }
    dims.insert(dims.end(), *repeats, *length);
  }
  return dims;
}

Index parse_size(std::string_view given) {
  const std::string size = plain(given);
  const std::string_view text = size;
  const std::size_t digits = std::min(text.find_first_not_of("0123456789."), text.size());
  const auto number = to_number<double>(text.substr(0, digits));
  const auto power = unit_power(trimmed(text.substr(digits)));
  if (!number || !power || (*power == 0 && *number != std::floor(*number))) {
    throw InvalidArgument("expected a size, such as 512M, 1.5G or a whole number of bytes");
  }
  const double bytes = std::ldexp(*number, 10 * *power);
  if (bytes < 1 || bytes > 0x1p60) {
    throw InvalidArgument("expected a size from 1 byte to 1024P; leave the option out for the default");
  }
  return static_cast<Index>(bytes);
}

Index parse_offset(std::string_view text) {
  const auto bytes = to_number<Index>(text);
  return bytes && *bytes >= 0 ? *bytes : parse_size(text);
}

bool is_auto(std::string_view text) { return plain(text) == "auto"; }

}  // namespace bigfft::detail
