#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "formats/json_attributes.hpp"
#include "formats/npy/npy.hpp"

namespace bigfft::detail::formats::npy {
namespace {

std::string comment_with(const OutputDescription& output, const Metadata& metadata) {
  Attributes attributes = output_attributes(output.spectrum);
  attributes.merge(axis_attributes(metadata, output.shape));
  return fmt::format(" {}{}", attributes_comment,
                     attributes_as_json(attributes).dump(-1, ' ', true, Json::error_handler_t::replace));
}

/// Empty if no job would depend on it. NumPy refuses a long header, so a grid that has no room is left out.
std::string comment_for(const OutputDescription& output, std::size_t room) {
  const Metadata& metadata = output.metadata;
  if (!output.spectrum && !metadata.is_picture && !metadata.has_steps() &&
      std::ranges::none_of(metadata.axes, is_batch_axis))
    return "";
  if (std::string whole = comment_with(output, metadata); whole.size() <= room) return whole;
  Metadata roles{.is_picture = metadata.is_picture};
  for (const Axis& axis : metadata.axes) roles.axes.push_back({.role = role_of(axis)});
  return comment_with(output, roles);
}

class NpyOutput : public OutputArray {
 public:
  using OutputArray::OutputArray;

  Index create(const File& file, const std::filesystem::path& /*folder*/) const override {
    constexpr Index offset = 4 * KiB;
    constexpr Index length = offset - 10;
    std::string fields = fmt::format("{{'descr': '{}', 'fortran_order': False, 'shape': ({},), }}",
                                     description().number.code(), fmt::join(description().shape, ", "));
    fields += comment_for(description(), length - 1 - fields.size());
    const std::string version_and_length{1, 0, static_cast<char>(length % 256),
                                         static_cast<char>(length / 256)};
    const std::string header = fmt::format("{}{}{:{}}\n", magic, version_and_length, fields, length - 1);
    file.write(0, std::as_bytes(std::span(header)));
    return offset;
  }
};

}  // namespace

std::unique_ptr<OutputArray> describe_output(OutputDescription output,
                                             std::vector<std::string>& /*warnings*/) {
  return std::make_unique<NpyOutput>(std::move(output));
}

}  // namespace bigfft::detail::formats::npy
