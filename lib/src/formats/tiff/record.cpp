#include "formats/tiff/record.hpp"

#include <libdeflate.h>

#include <numeric>

#include "formats/json.hpp"
#include "formats/unit_axes.hpp"

namespace bigfft::detail::formats::tiff {
namespace {

constexpr std::string_view record_start = "bigfft ";

std::uint32_t checksum_of(const std::string& text) { return libdeflate_crc32(0, text.data(), text.size()); }

}  // namespace

std::string record_of(const Metadata& metadata, const Shape& shape, const std::string& description) {
  Json record{{"shape", shape}, {"description_crc32", checksum_of(description)}};
  for (const auto& [name, attribute] :
       axis_attributes({.axes = metadata.axes, .is_picture = metadata.is_picture}, shape)) {
    Json& values = record[name] = attribute.texts;
    for (const long double number : attribute.numbers) values.push_back(static_cast<double>(number));
  }
  return std::string(record_start) + record.dump(-1, ' ', true, Json::error_handler_t::replace);
}

std::optional<Metadata> recorded_in(const std::string& software, const Shape& shape,
                                    const std::string& description) {
  if (!software.starts_with(record_start)) return {};
  const Json record = parse_json(software.substr(record_start.size()), "a Software tag");
  const std::optional<Shape> written = lengths_of(member(record, "shape"));
  if (!written || without_unit_axes(*written) != without_unit_axes(shape) ||
      member(record, "description_crc32") != checksum_of(description))
    return {};
  Attributes attributes;
  for (const auto& named : record.items()) {
    for (const Json& value : named.value()) {
      if (value.is_string()) attributes[named.key()].texts.push_back(text_of(value));
      if (value.is_number()) attributes[named.key()].numbers.push_back(value.get<double>());
    }
  }
  Metadata metadata = metadata_in(attributes, *written);
  Shape numbers(written->size());
  std::iota(numbers.begin(), numbers.end(), 0);
  std::vector<Axis> axes;
  for (const Index number : carry_over(numbers, *written, shape, -1))
    axes.push_back(number < 0 ? Axis() : metadata.axes[number]);
  metadata.axes = std::move(axes);
  return metadata;
}

}  // namespace bigfft::detail::formats::tiff
