#include "hdf5/spectrum_attributes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "geometry/box.hpp"
#include "hdf5/dataset.hpp"
#include "support/text.hpp"

namespace bigfft::detail::hdf5 {
namespace {

constexpr Index format_version = 1;
constexpr const char* version_name = "bigfft_format_version";
constexpr const char* kind_name = "bigfft_spectrum";
constexpr const char* shape_name = "bigfft_field_shape";
constexpr const char* axes_name = "bigfft_axes";
constexpr const char* norm_name = "bigfft_norm";
constexpr const char* shifted_name = "bigfft_shifted";

constexpr std::array<std::string_view, 2> kinds{"full", "half"};
constexpr std::array<std::string_view, 3> norms{"backward", "ortho", "forward"};

void write(hid_t dataset, const char* name, hid_t type, const Id& space, const void* values) {
  const Id attribute(must(H5Acreate2(dataset, name, type, *space, H5P_DEFAULT, H5P_DEFAULT)));
  must(H5Awrite(*attribute, type, values));
}

void write(hid_t dataset, const char* name, Index value) {
  write(dataset, name, H5T_NATIVE_INT64, Id(must(H5Screate(H5S_SCALAR))), &value);
}

void write(hid_t dataset, const char* name, const Shape& values) {
  write(dataset, name, H5T_NATIVE_INT64, simple_space({std::ssize(values)}), values.data());
}

void write(hid_t dataset, const char* name, std::string_view text) {
  const Id type(must(H5Tcopy(H5T_C_S1)));
  must(H5Tset_size(*type, text.size()));
  must(H5Tset_strpad(*type, H5T_STR_NULLPAD));
  write(dataset, name, *type, Id(must(H5Screate(H5S_SCALAR))), text.data());
}

[[noreturn]] void refuse(const Dataset& dataset, const char* name) {
  throw InvalidArgument(fmt::format(
      "the attribute {} of {} is missing or does not fit the dataset ({} {}); correct it, or delete the "
      "attribute {} and describe the spectrum with --real, --dims, --axes, --norm and --shift",
      name, dataset.label(), shape_text(dataset.shape), dataset.type_name(), kind_name));
}

/// Between `fewest` and `most` whole numbers from 0 to `largest`.
Shape integers(const Dataset& dataset, const char* name, std::size_t fewest, std::size_t most,
               Index largest) {
  Shape values;
  for (const long double value : number_attribute(dataset, name)) {
    if (!(value >= 0 && value <= largest && value == std::floor(value))) refuse(dataset, name);
    values.push_back(static_cast<Index>(value));
  }
  if (values.size() < fewest || values.size() > most) refuse(dataset, name);
  return values;
}

template <class Words>
std::ptrdiff_t choice(const Dataset& dataset, const char* name, const Words& words) {
  const auto word = std::ranges::find(words, text_attribute(dataset, name));
  if (word == words.end()) refuse(dataset, name);
  return word - words.begin();
}

}  // namespace

void write_attributes(hid_t dataset, const std::optional<SpectrumAttributes>& spectrum) {
  write(dataset, version_name, format_version);
  if (!spectrum) return;
  write(dataset, kind_name, kinds.at(spectrum->half ? 1 : 0));
  write(dataset, shape_name, spectrum->field_shape);
  write(dataset, axes_name, Shape(spectrum->axes.begin(), spectrum->axes.end()));
  write(dataset, norm_name, norms.at(static_cast<std::size_t>(spectrum->norm)));
  write(dataset, shifted_name, Index{spectrum->shifted ? 1 : 0});
}

bool is_spectrum(const Dataset& dataset) { return has_attribute(dataset, kind_name); }

std::optional<SpectrumAttributes> read_spectrum_attributes(const Dataset& dataset) {
  if (!is_spectrum(dataset) && !has_attribute(dataset, version_name)) return {};
  const Index version = integers(dataset, version_name, 1, 1, max_elements)[0];
  if (version > format_version) {
    throw InvalidArgument(
        fmt::format("{} has format version {}, and this bigfft reads version {}; use a newer one",
                    dataset.label(), version, format_version));
  }
  if (!is_spectrum(dataset)) return {};

  const std::size_t rank = dataset.shape.size();
  const Shape axes = integers(dataset, axes_name, 1, 3, static_cast<Index>(rank) - 1);
  if (std::ranges::adjacent_find(axes, std::greater_equal()) != axes.end()) refuse(dataset, axes_name);
  SpectrumAttributes spectrum{.field_shape = integers(dataset, shape_name, rank, rank, max_elements),
                              .axes = {axes.begin(), axes.end()},
                              .half = choice(dataset, kind_name, kinds) == 1,
                              .shifted = integers(dataset, shifted_name, 1, 1, 1)[0] == 1,
                              .norm = static_cast<Norm>(choice(dataset, norm_name, norms))};
  Shape expected = spectrum.field_shape;
  if (expected[axes.back()] == 0) refuse(dataset, shape_name);
  if (spectrum.half) expected[axes.back()] = expected[axes.back()] / 2 + 1;
  if (expected != dataset.shape) refuse(dataset, shape_name);
  if (!dataset.format->complex) refuse(dataset, kind_name);
  return spectrum;
}

}  // namespace bigfft::detail::hdf5
