#include "formats/zarr/ome_output.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include <bigfft/errors.hpp>

#include "support/text.hpp"
#include "support/units.hpp"

namespace bigfft::detail::formats::zarr {
namespace {

/// In OME's order. It allows channels or one axis of no type, but not both.
enum class OmeType { time, channel, none, space };

/// Axes without a role count as space while there is room: first those with a step, and from the last.
std::vector<OmeType> ome_types(const Metadata& metadata) {
  std::vector<OmeType> types;
  types.reserve(metadata.axes.size());
  for (const Axis& axis : metadata.axes) {
    const AxisRole role = role_of(axis);
    types.push_back(role == AxisRole::time                                  ? OmeType::time
                    : role == AxisRole::channel || role == AxisRole::sample ? OmeType::channel
                    : role == AxisRole::space                               ? OmeType::space
                                                                            : OmeType::none);
  }
  for (const bool needs_step : {true, false}) {
    for (std::size_t i = types.size(); i-- > 0 && std::ranges::count(types, OmeType::space) < 3;) {
      const Axis& axis = metadata.axes[i];
      if (role_of(axis) == AxisRole::unknown && (axis.step || !needs_step)) types[i] = OmeType::space;
    }
  }
  return types;
}

std::optional<std::vector<int>> order_for_ome(const Metadata& metadata) {
  const std::vector<OmeType> types = ome_types(metadata);
  const auto count = [&](OmeType type) { return std::ranges::count(types, type); };
  if (count(OmeType::time) > 1 || count(OmeType::channel) + count(OmeType::none) > 1 ||
      count(OmeType::space) < 2 || count(OmeType::space) > 3)
    return {};
  const auto lettered = std::ranges::count_if(metadata.axes, [](const Axis& axis) {
    return axis.name == "x" || axis.name == "y" || axis.name == "z";
  });
  std::vector<int> order(types.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](int i) {
    const bool by_letter = types[i] == OmeType::space && lettered == count(OmeType::space);
    return std::tuple(types[i], by_letter ? -metadata.axes[i].name[0] : 0, i);
  });
  return order;
}

Json describe_level(const Metadata& metadata, const std::string& path) {
  Json scale = Json::array(), translation = Json::array();
  for (const Axis& axis : metadata.axes) {
    scale.push_back(axis.step.value_or(1));
    translation.push_back(axis.step ? axis.origin : 0);
  }
  const Json transformations = Json::array(
      {{{"type", "scale"}, {"scale", scale}}, {{"type", "translation"}, {"translation", translation}}});
  return {{"path", path}, {"coordinateTransformations", transformations}};
}

}  // namespace

std::optional<std::vector<int>> image_order(const OutputDescription& output) {
  const Metadata& metadata = output.metadata;
  std::optional<std::vector<int>> order = output.spectrum ? std::nullopt : order_for_ome(metadata);
  if (lower_case(output.path.string()).ends_with(".ome.zarr")) {
    if (order) return order;
    throw InvalidArgument(fmt::format(
        "cannot write {}: OME-Zarr holds a field with two or three axes of space, and at most one "
        "of time and one other; end the name in .zarr without .ome",
        output.path.string()));
  }
  const auto has_role = [](const Axis& axis) { return role_of(axis) != AxisRole::unknown; };
  const auto marks_image = [&](const Axis& axis) {
    return role_of(axis) == AxisRole::sample ||
           (metadata.is_picture && has_role(axis) && role_of(axis) != AxisRole::space);
  };
  if (!order || !(metadata.has_steps() || std::ranges::any_of(metadata.axes, marks_image))) return {};
  // Axes move only if each says what it is. A grid with listed coordinates is for xarray, and stays as it is.
  const bool may_move =
      !metadata.has_coordinates() &&
      std::ranges::all_of(metadata.axes, [&](const Axis& axis) { return has_role(axis) || axis.step; });
  return may_move || std::ranges::is_sorted(*order) ? order : std::nullopt;
}

OutputDescription as_image(OutputDescription output, const std::vector<int>& order) {
  const Shape shape = output.shape;
  const std::vector<Axis> axes = output.metadata.axes;
  for (std::size_t i = 0; i < order.size(); ++i) {
    output.shape[i] = shape[order[i]];
    Axis& axis = output.metadata.axes[i] = axes[order[i]];
    axis.role = role_of(axis);
    if (axis.role == AxisRole::sample || (axis.role == AxisRole::channel && axis.name.empty()))
      axis.name = "c";
    if (axis.role == AxisRole::time && axis.name.empty()) axis.name = "t";
  }
  return output;
}

Json describe_image(const Metadata& metadata, const std::vector<std::string>& dimensions,
                    const std::string& path, const std::vector<Level>& levels) {
  const std::vector<OmeType> types = ome_types(metadata);
  Json axes = Json::array();
  for (std::size_t i = 0; i < dimensions.size(); ++i) {
    const Axis& axis = metadata.axes[i];
    Json& described = axes.emplace_back(Json{{"name", dimensions[i]}});
    if (types[i] != OmeType::none)
      described["type"] = types[i] == OmeType::time      ? "time"
                          : types[i] == OmeType::channel ? "channel"
                                                         : "space";
    if (axis.step && !standard_unit(axis.unit).empty()) described["unit"] = standard_unit(axis.unit);
  }
  Json datasets = Json::array({describe_level(metadata, path)});
  for (const Level& level : levels)
    datasets.push_back(describe_level(level.array.description().metadata, std::to_string(datasets.size())));
  return {{"name", path}, {"axes", axes}, {"datasets", datasets}};
}

Json describe_channels(const OutputArray& array, const std::filesystem::path& folder) {
  const OutputDescription& output = array.description();
  const Appearance& appearance = output.metadata.appearance;
  const std::optional<int> axis = channel_axis(output.metadata);
  if (std::ssize(appearance.channels) != (axis ? output.shape[*axis] : 1)) return {};
  Json channels = Json::array();
  for (const Channel& channel : appearance.channels) {
    const Index number = std::ssize(channels);
    const Box all = box_of(output.shape);
    const auto [low, high] =
        sampled_range(array, folder, axis ? with_range(all, *axis, number, number + 1) : all);
    Json& described = channels.emplace_back(
        Json{{"active", channel.is_shown},
             {"color", fmt::format("{:06X}", channel.colour())},
             {"window", {{"min", std::min(low, 0.0)}, {"max", high}, {"start", low}, {"end", high}}}});
    if (!channel.name.empty()) described["label"] = channel.name;
  }
  const bool is_grey = appearance.mode == Appearance::Mode::grey && channels.size() > 1;
  return {{"channels", channels}, {"rdefs", {{"model", is_grey ? "greyscale" : "color"}}}};
}

}  // namespace bigfft::detail::formats::zarr
