#include "formats/zarr/group.hpp"

#include <fmt/format.h>

#include <algorithm>

#include <bigfft/errors.hpp>

#include "formats/zarr/texts.hpp"
#include "formats/zarr/zarr.hpp"

namespace bigfft::detail::formats::zarr {
namespace {

namespace fs = std::filesystem;

/// Null if the attributes list none.
const Json& images_in(const Json& attributes) {
  const Json& ome = member(attributes, "ome");
  return member(ome.is_object() ? ome : attributes, "multiscales");
}

bool has_level(const Json& image, const fs::path& level) {
  const Json& levels = member(image, "datasets");
  return std::any_of(levels.begin(), levels.end(),
                     [&](const Json& one) { return text_of(member(one, "path")) == level.string(); });
}

/// A coordinate that cannot be read equals no other.
GroupDimension read_dimension(const fs::path& coordinate, Index length) {
  Axis axis;
  try {
    axis.take_texts(read_texts(Node(coordinate)), length);
    if (!axis.texts.empty()) return dimension_of(axis, length, {});
    read_coordinates(open(coordinate)->open("/"), length, axis);
  } catch (const InvalidArgument&) {
    axis = {};
  }
  return axis.coordinates.empty() ? GroupDimension{} : dimension_of(axis, length, axis.coordinates);
}

}  // namespace

void check_outer_groups(const fs::path& store) {
  for (fs::path group = store.parent_path(); group.has_filename() && is_node(group);
       group = group.parent_path()) {
    if (!Documents(group).is_consolidated()) continue;
    throw InvalidArgument(fmt::format(
        "{} lies in a Zarr group with consolidated metadata; write it with `out` {} `out_dataset` {}",
        store.string(), group.string(), store.lexically_relative(group).string()));
  }
}

void check_place(const fs::path& store, const fs::path& place) {
  const auto refuse = [&](const fs::path& path, const char* fault) {
    throw InvalidArgument(fmt::format("cannot write the array {} to {}: {} {}; choose another name",
                                      place.string(), store.string(), path.string(), fault));
  };
  fs::path path = store;
  for (auto part = place.begin(); fs::exists(fs::symlink_status(path)); path /= *part++) {
    if (!is_node(path)) refuse(path, "is no Zarr array or group");
    const Node node(path);
    if (part == place.end()) return node.is_array() ? void() : refuse(path, "is a group");
    if (node.is_array()) refuse(path, "is an array, which would be lost");
    const fs::path level = (store / place).lexically_relative(path);
    for (const Json& image : images_in(node.attributes())) {
      if (has_level(image, level) && (member(image, "datasets").size() > 1 || level.has_parent_path()))
        refuse(store / place, "is one level of an OME image, whose others would no longer match it");
    }
  }
}

GroupNames names_in_group(const fs::path& store, const fs::path& group,
                          const std::set<std::string>& written) {
  GroupNames names{.others = written};
  if (store.empty() || !is_node(store / group)) return names;
  std::map<std::string, Index> lengths;
  std::set<std::string> left_by_old;
  for (const fs::directory_entry& entry : fs::directory_iterator(store / group)) {
    const std::string name = entry.path().filename();
    names.others.insert(name);
    if (!is_node(entry.path())) continue;
    const Node node(entry.path());
    const std::vector<std::string> dimensions =
        node.is_array() ? node.dimension_names() : std::vector<std::string>();
    if (written.contains(name)) {
      left_by_old.insert(dimensions.begin(), dimensions.end());
    } else if (dimensions != std::vector{name}) {
      for (std::size_t i = 0; i < dimensions.size(); ++i) lengths[dimensions[i]] = node.shape()[i];
    }
    if (node.is_array() && node.shape().empty() && name.starts_with("crs") && !written.contains(name)) {
      names.others.erase(name);
      names.projections[name] = projection_in(node.plain_attributes());
    }
  }
  const auto is_coordinate = [&](const std::string& name) {
    const fs::path path = store / group / name;
    return names.others.contains(name) && !written.contains(name) && is_node(path) && Node(path).is_array() &&
           Node(path).dimension_names() == std::vector{name};
  };
  for (const std::string& name : std::set(names.others)) {
    if (!is_coordinate(name)) continue;
    names.others.erase(name);
    if (left_by_old.contains(name) && !lengths.contains(name)) continue;
    names.dimensions[name] = read_dimension(store / group / name, Node(store / group / name).shape()[0]);
  }
  for (const auto& [name, length] : lengths) names.dimensions.try_emplace(name, GroupDimension{length});
  return names;
}

void list_image(Documents& documents, const fs::path& place, Json image) {
  const fs::path group = place.parent_path();
  Json attributes = documents.group_attributes(group);
  const Json listed = images_in(attributes);
  // A group that is no image does not become one.
  if (!listed.is_array() && (documents.store_has(group) || image.is_null())) return;
  const bool has_ome_key =
      listed.is_array() ? member(attributes, "ome").is_object() : documents.is_version_3();
  if (!image.is_null() && !has_ome_key) image["version"] = "0.4";
  Json images = Json::array();
  for (const Json& old : listed) {
    Json kept = has_level(old, place.filename()) ? std::exchange(image, {}) : old;
    if (!kept.is_null()) images.push_back(std::move(kept));
  }
  if (!image.is_null()) images.push_back(std::move(image));
  if (images == listed) return;
  Json& holder = has_ome_key ? attributes["ome"] : attributes;
  if (has_ome_key) holder.emplace("version", "0.5");
  holder["multiscales"] = images;
  if (images.empty()) holder.erase("multiscales");
  documents.set_group_attributes(group, attributes);
}

}  // namespace bigfft::detail::formats::zarr
