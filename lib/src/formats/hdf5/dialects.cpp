#include "formats/hdf5/dialects.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>

#include "formats/bytes.hpp"
#include "formats/hdf5/attributes.hpp"
#include "formats/hdf5/viewer_voxels.hpp"
#include "formats/json.hpp"
#include "formats/stored_array.hpp"

namespace bigfft::detail::formats::hdf5 {
namespace {

/// Whether a name is the pattern, in which # stands for any digits.
bool fits_pattern(std::string_view name, std::string_view pattern) {
  for (const char letter : pattern) {
    const std::size_t length = letter == '#' ? std::min(name.find_first_not_of("0123456789"), name.size())
                                             : static_cast<std::size_t>(name.starts_with(letter));
    if (length == 0) return false;
    name.remove_prefix(length);
  }
  return name.empty();
}

constexpr std::string_view viewer_cells = "/t#/s#/#/cells";
constexpr std::string_view imaris_data = "/DataSet/ResolutionLevel #/TimePoint #/Channel #/Data";

/// Imaris writes every value as a list of single letters.
std::string imaris_text(const Attributes& attributes, const std::string& name) {
  return fmt::format("{}", fmt::join(texts_in(attributes, name), ""));
}

void apply_imaris_extents(const Dataset& dataset, const Shape& shape, std::vector<Axis>& axes) {
  const Attributes image = attributes_at(*dataset.id, "/DataSetInfo/Image").value_or(Attributes());
  const std::string unit = imaris_text(image, "Unit");
  for (int i = 0; i < 3; ++i) {
    Axis& axis = axes[2 - i] = {std::string(1, static_cast<char>('x' + i))};
    const auto low = to_number<double>(imaris_text(image, fmt::format("ExtMin{}", i)));
    const auto high = to_number<double>(imaris_text(image, fmt::format("ExtMax{}", i)));
    if (!low || !high || !std::isnormal(*high - *low)) continue;
    axis.unit = unit.empty() ? "micrometer" : unit;
    axis.step = (*high - *low) / static_cast<double>(shape[2 - i]);
    axis.origin = *low + *axis.step / 2;
  }
}

void apply_ilastik_names(const std::string& text, const std::string& label, std::vector<Axis>& axes) {
  const Json tags = parse_json(text, label);
  const Json& listed = member(tags, "axes");
  for (std::size_t i = 0; listed.size() == axes.size() && i < axes.size(); ++i)
    axes[i].name = text_of(member(item(listed, i), "key"));
}

/// Fiji and ilastik give the voxel size of the last axes, before any channels or complex parts.
void apply_voxel_size(const std::vector<long double>& sizes, const Shape& shape, std::vector<Axis>& axes) {
  const bool ends_in_channels =
      shape.size() > sizes.size() && !axes.back().step && axes.back().name.empty() && shape.back() <= 4;
  auto given = sizes.rbegin();
  for (auto axis = axes.rbegin() + (ends_in_channels ? 1 : 0); given != sizes.rend() && axis != axes.rend();
       ++axis) {
    if (is_batch_axis(*axis) && !axis->step) continue;
    const auto size = static_cast<double>(*given++);
    if (!std::isnormal(size) || !axis->coordinates.empty() || axis->has_step(size, "micrometer")) continue;
    *axis = {.name = axis->name,
             .unit = "micrometer",
             .step = static_cast<float>(size) == size ? as_decimal(static_cast<float>(size)) : size,
             .role = axis->role};
  }
}

}  // namespace

bool holds_unsigned_cells(const Dataset& dataset) {
  const auto& number = dataset.format;
  if (!fits_pattern(dataset.name, viewer_cells) || !number || number->scalar != Scalar::i16 ||
      number->complex)
    return false;
  // Newer files name their type, in the group of each setup.
  const auto setup = attributes_at(*dataset.id, fmt::format("/{}", split(dataset.name, '/')[2]));
  return text_in(setup.value_or(Attributes()), "dataType") != "int16";
}

Shape shape_without_padding(const Dataset& dataset) {
  Shape shape = dataset.shape;
  if (!fits_pattern(dataset.name, imaris_data) || shape.size() != 3) return shape;
  const Attributes channel =
      attributes_at(*dataset.id, std::filesystem::path(dataset.name).parent_path()).value_or(Attributes());
  for (int i = 0; i < 3; ++i) {
    const std::string name = fmt::format("ImageSize{}", "ZYX"[i]);
    const Index length = to_number<Index>(imaris_text(channel, name)).value_or(0);
    if (length < 1 || length > shape[i])
      refuse_damaged(dataset.label(), fmt::format("Imaris's {} is missing or does not fit it", name));
    shape[i] = length;
  }
  return shape;
}

bool serves_a_viewer(const std::string& name) {
  if (fits_pattern(name, viewer_cells)) return !name.ends_with("/0/cells");
  if (fits_pattern(name, imaris_data)) return !name.starts_with("/DataSet/ResolutionLevel 0/");
  return name == "/Thumbnail/Data" || fits_pattern(name, "/s#/resolutions") ||
         fits_pattern(name, "/s#/subdivisions");
}

void read_imaging_axes(const Dataset& dataset, const Attributes& attributes, const Shape& shape,
                       std::vector<Axis>& axes) {
  if (fits_pattern(dataset.name, imaris_data) && shape.size() == 3)
    apply_imaris_extents(dataset, shape, axes);
  if (fits_pattern(dataset.name, viewer_cells) && shape.size() == 3) apply_viewer_voxels(dataset, axes);
  apply_ilastik_names(text_in(attributes, "axistags"), dataset.label(), axes);
  apply_voxel_size(numbers_in(attributes, "element_size_um"), shape, axes);
}

}  // namespace bigfft::detail::formats::hdf5
