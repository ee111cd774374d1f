#include "formats/spectrum_attributes.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <sstream>

#include <bigfft/errors.hpp>

#include "support/text.hpp"

namespace bigfft::detail::formats {
namespace {

constexpr Index format_version = 2;  ///< Version 1 has no kinds, as all its axes are DFTs.
constexpr const char* version_name = "bigfft_format_version";
constexpr const char* kind_name = "bigfft_spectrum";
constexpr const char* shape_name = "bigfft_field_shape";
constexpr const char* axes_name = "bigfft_axes";
constexpr const char* norm_name = "bigfft_norm";
constexpr const char* shifted_name = "bigfft_shifted";
constexpr const char* kinds_name = "bigfft_kinds";

constexpr std::array<std::string_view, 2> extents{"full", "half"};
constexpr std::array<std::string_view, 9> kind_words{"dft",  "dct1", "dct2", "dct3", "dct4",
                                                     "dst1", "dst2", "dst3", "dst4"};
constexpr std::array<std::string_view, 3> norms{"backward", "ortho", "forward"};

template <class List>
Attribute integer_list(const List& values) {
  return {.numbers = {values.begin(), values.end()}, .is_list = true, .is_integer = true};
}

Attribute one_integer(Index value) {
  return {.numbers = {static_cast<long double>(value)}, .is_integer = true};
}
Attribute one_word(std::string_view word) { return {.texts = {std::string(word)}}; }

[[noreturn]] void refuse_spectrum(const StoredArray& array, const char* name) {
  throw InvalidArgument(fmt::format(
      "the attribute {} of {} is missing or does not fit the dataset ({} {}); correct it, or delete the "
      "attribute {} and describe the spectrum with `real`, `dims`, `axes`, `kind`, `norm` and `shift`",
      name, array.label(), shape_text(array.shape), array.number.name(), kind_name));
}

/// Between `fewest` and `most` whole numbers from 0 to `largest`.
Shape integers(const StoredArray& array, const char* name, std::size_t fewest, std::size_t most,
               Index largest) {
  Shape values;
  for (const long double value : numbers_in(array.attributes, name)) {
    if (!(value >= 0 && value <= largest && value == std::floor(value))) refuse_spectrum(array, name);
    values.push_back(static_cast<Index>(value));
  }
  if (values.size() < fewest || values.size() > most) refuse_spectrum(array, name);
  return values;
}

template <class Words>
std::ptrdiff_t choice(const StoredArray& array, const char* name, const Words& words) {
  const auto word = std::ranges::find(words, text_in(array.attributes, name));
  if (word == words.end()) refuse_spectrum(array, name);
  return word - words.begin();
}

std::string kinds_text(const std::vector<Kind>& kinds) {
  std::vector<std::string_view> words;
  words.reserve(kinds.size());
  for (const Kind kind : kinds) words.push_back(kind_words.at(static_cast<std::size_t>(kind)));
  return fmt::format("{}", fmt::join(words, ","));
}

std::vector<Kind> kinds_in(const StoredArray& array, std::size_t count) {
  std::vector<Kind> kinds;
  std::istringstream text(text_in(array.attributes, kinds_name));
  for (std::string word; std::getline(text, word, ',');) {
    const auto* found = std::ranges::find(kind_words, word);
    if (found == kind_words.end()) refuse_spectrum(array, kinds_name);
    kinds.push_back(static_cast<Kind>(found - kind_words.begin()));
  }
  if (kinds.size() != count) refuse_spectrum(array, kinds_name);
  return kinds;
}

}  // namespace

int SpectrumAttributes::last_dft() const {
  int last = static_cast<int>(axes.size()) - 1;
  while (last >= 0 && !kinds.empty() && kinds[last] != Kind::dft) --last;
  return last;
}

Attributes output_attributes(const std::optional<SpectrumAttributes>& spectrum) {
  if (!spectrum) return {{version_name, one_integer(format_version)}};
  std::vector<Kind> kinds = spectrum->kinds;
  kinds.resize(spectrum->axes.size(), Kind::dft);
  return {{version_name, one_integer(format_version)},
          {kind_name, one_word(extents.at(spectrum->half ? 1 : 0))},
          {shape_name, integer_list(spectrum->field_shape)},
          {axes_name, integer_list(spectrum->axes)},
          {kinds_name, one_word(kinds_text(kinds))},
          {norm_name, one_word(norms.at(static_cast<std::size_t>(spectrum->norm)))},
          {shifted_name, one_integer(spectrum->shifted ? 1 : 0)}};
}

bool is_spectrum(const StoredArray& array) { return array.attributes.contains(kind_name); }

std::optional<SpectrumAttributes> read_spectrum_attributes(const StoredArray& array) {
  if (!is_spectrum(array) && !array.attributes.contains(version_name)) return {};
  const Index version = integers(array, version_name, 1, 1, max_elements)[0];
  if (version > format_version) {
    throw InvalidArgument(
        fmt::format("{} has format version {}, and this bigfft reads up to version {}; use a newer one",
                    array.label(), version, format_version));
  }
  if (!is_spectrum(array)) return {};

  const std::size_t rank = array.shape.size();
  const Shape axes = integers(array, axes_name, 1, 3, static_cast<Index>(rank) - 1);
  if (std::ranges::adjacent_find(axes, std::greater_equal()) != axes.end()) refuse_spectrum(array, axes_name);
  SpectrumAttributes spectrum{.field_shape = integers(array, shape_name, rank, rank, max_elements),
                              .axes = {axes.begin(), axes.end()},
                              .half = choice(array, kind_name, extents) == 1,
                              .shifted = integers(array, shifted_name, 1, 1, 1)[0] == 1,
                              .norm = static_cast<Norm>(choice(array, norm_name, norms))};
  if (version >= 2) spectrum.kinds = kinds_in(array, axes.size());
  const bool has_dft = spectrum.last_dft() >= 0;
  if (spectrum.half && !has_dft) refuse_spectrum(array, kind_name);
  Shape expected = spectrum.field_shape;
  if (std::ranges::count(expected, 0) != 0) refuse_spectrum(array, shape_name);
  if (spectrum.half) {
    Index& halved = expected[axes[spectrum.last_dft()]];
    halved = halved / 2 + 1;
  }
  if (expected != array.shape) refuse_spectrum(array, shape_name);
  if (has_dft && !array.number.complex) refuse_spectrum(array, kind_name);
  return spectrum;
}

}  // namespace bigfft::detail::formats
