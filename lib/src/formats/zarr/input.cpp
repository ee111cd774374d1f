#include <fmt/format.h>

#include <set>

#include <bigfft/errors.hpp>

#include "formats/zarr/node.hpp"
#include "formats/zarr/zarr.hpp"

namespace bigfft::detail::formats::zarr {
namespace {

namespace fs = std::filesystem;

/// Applies OME's scale and translation, which come in that order.
void transform_axes(const Json& transformations, std::vector<Axis>& axes) {
  for (const Json& transformation : transformations) {
    for (std::size_t i = 0; i < axes.size(); ++i) {
      const Json& scale = item(member(transformation, "scale"), i);
      const Json& translation = item(member(transformation, "translation"), i);
      if (translation.is_number()) axes[i].origin += translation.get<double>();
      if (!scale.is_number() || !std::isnormal(scale.get<double>() * axes[i].step.value_or(1))) continue;
      axes[i].step = scale.get<double>() * axes[i].step.value_or(1);
      axes[i].origin *= scale.get<double>();
    }
  }
}

/// An image's group describes its levels, which may lie a few folders down.
void read_ome_axes(const fs::path& folder, std::vector<Axis>& axes) {
  fs::path group = folder.parent_path();
  for (int up = 0; up < 3 && is_node(group); ++up, group = group.parent_path()) {
    const Node node(group);
    const Json& image = node.multiscales();
    for (const Json& level : member(image, "datasets")) {
      if (group / text_of(member(level, "path")) != folder) continue;
      for (std::size_t i = 0; i < axes.size() && member(image, "axes").size() == axes.size(); ++i) {
        const Json& axis = item(member(image, "axes"), i);
        axes[i] = {text_of(axis.is_string() ? axis : member(axis, "name")), text_of(member(axis, "unit"))};
      }
      transform_axes(member(level, "coordinateTransformations"), axes);
      transform_axes(member(image, "coordinateTransformations"), axes);
      return;
    }
  }
}

class ZarrArray : public StoredArray {
 public:
  ZarrArray(const fs::path& store, const std::string& path, const Node& node)
      : names_(node.dimension_names()), marks_missing_(node.marks_missing()) {
    file = store;
    name = path;
    shape = node.shape();
    if (!node.number())
      throw InvalidArgument(fmt::format("{} is not a numeric array ({})", label(), node.type_name()));
    number = *node.number();
    check_shape(shape, ("array " + label()).c_str());
    attributes = node.plain_attributes();
    layout_ = node.layout();
  }

  Access access() const override { return chunk_access(*this, layout_); }

  Packing packing(std::vector<std::string>& warnings) const override {
    if (is_packed() || marks_missing_) {
      warnings.push_back(
          fmt::format("{} is read as the zarr package reads it, without applying its scale_factor, "
                      "add_offset, missing_value or _FillValue",
                      label()));
    }
    return {number.scalar};
  }

  Metadata metadata() const override {
    Metadata metadata = StoredArray::metadata();
    if (is_packed()) metadata.notes.erase("units");
    std::vector<Axis> described(shape.size());
    read_ome_axes(layout_.folder, described);
    for (std::size_t i = 0; i < shape.size(); ++i) {
      // OME must give every axis a step, so bigfft writes 1 where there is none.
      const Axis& axis = described[i];
      const bool is_filler =
          attributes.contains("bigfft_format_version") && axis.step == 1 && axis.unit.empty();
      if (!is_filler && (axis.step || !axis.name.empty()))
        metadata.axes[i] = {.name = axis.name,
                            .unit = axis.unit.empty() ? metadata.axes[i].unit : axis.unit,
                            .step = axis.step,
                            .origin = axis.origin,
                            .notes = metadata.axes[i].notes};
    }
    for (std::size_t i = 0; i < names_.size(); ++i) {
      if (names_[i].empty()) continue;
      metadata.axes[i].take_name(names_[i]);
      const std::optional<Node> node = sibling(names_[i]);
      if (!node || node->dimension_names() != std::vector{names_[i]} || !node->number()) continue;
      const auto coordinate =
          std::make_shared<ZarrArray>(layout_.folder.parent_path() / names_[i], "/", *node);
      if (!coordinate->is_packed()) read_coordinates(coordinate, shape[i], metadata.axes[i]);
    }
    if (const auto mapping = sibling(text_in(attributes, "grid_mapping")))
      metadata.grid_mapping = projection_in(mapping->plain_attributes());
    return metadata;
  }

 private:
  bool is_packed() const { return attributes.contains("scale_factor") || attributes.contains("add_offset"); }

  std::optional<Node> sibling(const std::string& other) const {
    const fs::path group = layout_.folder.parent_path();
    if (other.empty() || other[0] == '.' || other.find('/') != std::string::npos) return {};
    if (!is_node(group) || !is_node(group / other)) return {};
    Node node(group / other);
    return node.is_array() ? std::optional(std::move(node)) : std::nullopt;
  }

  std::vector<std::string> names_;
  bool marks_missing_;
  Layout layout_;
};

class ZarrStore : public ArrayFile {
 public:
  explicit ZarrStore(fs::path path) : path_(std::move(path)) {}

  std::vector<Entry> entries() const override {
    Walk walk;
    visit("/", walk);
    for (Entry& entry : walk.entries) {
      const bool serves_others =
          walk.coarse_levels.contains(entry.name) || entry.name.find("/labels/") != std::string::npos;
      if (entry.is_array() && serves_others) entry.kind = Entry::Kind::auxiliary;
    }
    return walk.entries;
  }

  std::shared_ptr<const StoredArray> open(const std::string& name) const override {
    if (is_node(folder_of(name))) {
      const Node node(folder_of(name));
      if (node.is_array()) return std::make_shared<ZarrArray>(path_, name, node);
      // The name of an image means its finest level.
      const std::string finest =
          fs::path(name) / text_of(member(item(member(node.multiscales(), "datasets"), 0), "path"));
      if (const Node level(folder_of(finest)); level.is_array())
        return std::make_shared<ZarrArray>(path_, finest, level);
    }
    throw InvalidArgument(fmt::format("there is no array {} in {}", name, path_.string()));
  }

 private:
  struct Walk {
    std::vector<Entry> entries;
    std::set<std::string> coarse_levels;
    std::set<fs::path> seen;
  };

  fs::path folder_of(const fs::path& name) const {
    return name == "/" ? path_ : path_ / name.relative_path();
  }

  void visit(const fs::path& name, Walk& walk) const {
    if (!walk.seen.insert(fs::canonical(folder_of(name))).second) return;
    try {
      const Node node(folder_of(name));
      if (node.is_array()) return walk.entries.push_back(entry_for(name, node));
      const Json& levels = member(node.multiscales(), "datasets");
      for (std::size_t i = 1; i < levels.size(); ++i)
        walk.coarse_levels.insert(name / text_of(member(item(levels, i), "path")));
    } catch (const InvalidArgument& error) {
      if (name == "/") throw;
      return walk.entries.push_back({Entry::Kind::unreadable, name, error.what()});
    }
    std::set<fs::path> members;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder_of(name))) {
      if (is_node(entry.path())) members.insert(name / entry.path().filename());
    }
    for (const fs::path& inner : members) visit(inner, walk);
  }

  static Entry entry_for(const fs::path& name, const Node& node) {
    const std::optional<NumberFormat> number = node.number();
    Entry entry = entry_of(name, node.shape(), number ? number->name() : node.type_name(), number.has_value(),
                           node.plain_attributes());
    if (entry.is_array() && node.dimension_names() == std::vector{name.filename().string()})
      entry.kind = Entry::Kind::auxiliary;
    return entry;
  }

  fs::path path_;
};

}  // namespace

bool is_node(const fs::path& folder) {
  return std::ranges::any_of(std::array{"zarr.json", ".zarray", ".zgroup"}, [&](const char* name) {
    std::error_code absent;
    return fs::is_regular_file(folder / name, absent);
  });
}

bool recognises(const fs::path& path, std::string_view /*start*/) { return is_node(path); }

std::unique_ptr<ArrayFile> open(const fs::path& path) { return std::make_unique<ZarrStore>(path); }

}  // namespace bigfft::detail::formats::zarr
