#include <fmt/format.h>

#include <charconv>
#include <cmath>
#include <map>
#include <set>

#include <bigfft/errors.hpp>

#include "formats/frequencies.hpp"
#include "formats/grid_mapping.hpp"
#include "formats/zarr/texts.hpp"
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

AxisRole role_of_type(const std::string& type) {
  if (type.empty()) return AxisRole::unknown;
  if (type == "space") return AxisRole::space;
  return type == "time" ? AxisRole::time : AxisRole::channel;
}

/// Keeps the last few groups, as each of their arrays asks whether it belongs to an image.
class NodeCache {
 public:
  std::shared_ptr<const Node> at(const fs::path& folder) {
    if (const auto known = nodes_.find(folder); known != nodes_.end()) return known->second;
    if (nodes_.size() == 8) nodes_.clear();
    return nodes_[folder] = std::make_shared<const Node>(folder);
  }

 private:
  std::map<fs::path, std::shared_ptr<const Node>> nodes_;
};

/// From `omero`.
Appearance appearance_in(const Json& attributes) {
  const Json& ome = member(attributes, "ome");
  const Json& omero = member(ome.is_object() ? ome : attributes, "omero");
  Appearance appearance;
  for (const Json& described : member(omero, "channels")) {
    Channel& channel = appearance.channels.emplace_back(Channel{text_of(member(described, "label"))});
    channel.is_shown = member(described, "active") != false;
    std::string digits = text_of(member(described, "color"));
    std::erase(digits, '#');
    std::uint32_t colour = 0;
    if (digits.size() == 6 &&
        std::from_chars(digits.data(), digits.data() + 6, colour, 16).ptr == digits.data() + 6)
      channel.table = ramp_to(colour);
  }
  if (!appearance.channels.empty() && text_of(member(member(omero, "rdefs"), "model")) != "greyscale")
    appearance.mode = Appearance::Mode::composite;
  return appearance;
}

/// An array as a level of an OME image.
struct ImageLevel {
  fs::path group;
  std::shared_ptr<const Node> node;
  std::size_t number = 0;

  const Json& described(std::size_t level) const {
    return item(member(node->multiscales(), "datasets"), level);
  }

  std::vector<Axis> axes(std::size_t rank, std::size_t level) const {
    const Json& listed = member(node->multiscales(), "axes");
    std::vector<Axis> axes(rank);
    for (std::size_t i = 0; i < rank; ++i) {
      const Json& axis = item(listed, i);
      // Before version 0.3, every image has the same five axes.
      if (listed.is_null() && rank == 5) axes[i].name = "tczyx"[i];
      if (listed.size() != rank) continue;
      axes[i] = {.name = text_of(axis.is_string() ? axis : member(axis, "name")),
                 .unit = text_of(member(axis, "unit")),
                 .role = role_of_type(text_of(member(axis, "type")))};
    }
    transform_axes(member(described(level), "coordinateTransformations"), axes);
    transform_axes(member(node->multiscales(), "coordinateTransformations"), axes);
    return axes;
  }

  /// Notes how the levels after this one shrink, as far as they can be read.
  void add_pyramid(Shape finer, Metadata& metadata) const try {
    constexpr std::size_t most_levels = 32;
    const std::size_t rank = finer.size();
    for (std::size_t level = number + 1; level < most_levels && !described(level).is_null(); ++level) {
      const fs::path folder = group / text_of(member(described(level), "path"));
      const Shape shape = is_node(folder) ? Node(folder).shape() : Shape();
      if (shape.size() != rank || !std::ranges::equal(shape, finer, std::less_equal()) || product(shape) == 0)
        return;
      const std::vector<Axis> before = axes(rank, level - 1), after = axes(rank, level);
      for (std::size_t i = 0; i < rank; ++i) {
        // The lengths of a short axis leave its factor open, and the scales of some files are wrong or
        // absent.
        const double by_length = static_cast<double>(finer[i]) / static_cast<double>(shape[i]);
        const double by_scale = std::round(after[i].step.value_or(1) / before[i].step.value_or(1));
        const bool scale_fits = shape[i] < finer[i] &&
                                std::abs(by_length / by_scale - 1) * static_cast<double>(shape[i]) < 1 &&
                                by_scale > 1;
        const Index factor =
            metadata.axes[i].coarsening.emplace_back(std::llround(scale_fits ? by_scale : by_length));
        metadata.appearance.levels_round_up |= shape[i] > finer[i] / factor;
      }
      finer = shape;
    }
  } catch (const InvalidArgument&) {
    // A damaged level is no reason to refuse the sound one.
  }
};

/// The image's group may lie a few folders up.
std::optional<ImageLevel> level_at(const fs::path& folder, NodeCache& nodes) {
  fs::path group = folder.parent_path();
  for (int up = 0; up < 3 && is_node(group); ++up, group = group.parent_path()) {
    for (ImageLevel level{group, nodes.at(group)}; !level.described(level.number).is_null(); ++level.number) {
      if ((group / text_of(member(level.described(level.number), "path"))).lexically_normal() == folder)
        return level;
    }
  }
  return {};
}

class ZarrArray : public StoredArray {
 public:
  ZarrArray(const fs::path& store, const std::string& path, const Node& node,
            std::shared_ptr<NodeCache> nodes)
      : names_(node.dimension_names()), nodes_(std::move(nodes)) {
    file = store;
    name = path;
    shape = node.shape();
    if (!node.number())
      throw InvalidArgument(fmt::format("{} is not a numeric array ({})", label(), node.type_name()));
    number = *node.number();
    check_shape(shape, ("array " + label()).c_str());
    attributes = node.plain_attributes();
    layout_ = node.layout();
    // An image's fill of 0 is its dark background, even if it names its dimensions for xarray.
    if (numbers_in(attributes, "_FillValue") == std::vector{0.0L} &&
        !node.attributes().contains("_FillValue") && level_at(layout_.folder, *nodes_))
      attributes.erase("_FillValue");
  }

  Access access() const override {
    check_chunks_are_found(*this, layout_);
    return chunk_access(*this, layout_);
  }

  Packing packing(std::vector<std::string>& warnings) const override { return cf_packing(*this, warnings); }

  Metadata metadata() const override {
    Metadata metadata = StoredArray::metadata();
    const std::optional<ImageLevel> level = level_at(layout_.folder, *nodes_);
    if (level) apply_ome_axes(level->axes(shape.size(), level->number), metadata);
    for (std::size_t i = 0; i < names_.size(); ++i) {
      if (names_[i].empty() || passes_over_frequencies(*this, i, names_[i], metadata.axes[i])) continue;
      metadata.axes[i].take_name(names_[i]);
      const std::optional<Node> node = sibling(names_[i]);
      if (!node || node->dimension_names() != std::vector{names_[i]}) continue;
      metadata.axes[i].take_texts(read_texts(*node), shape[i]);
      if (!node->number()) continue;
      const fs::path folder = layout_.folder.parent_path() / names_[i];
      read_coordinates(std::make_shared<ZarrArray>(folder, "/", *node, nodes_), shape[i], metadata.axes[i]);
    }
    const auto lookup = [&](const std::string& other) {
      const std::optional<Node> node = sibling(other);
      return node ? std::optional(node->plain_attributes()) : std::nullopt;
    };
    read_grid_mapping(attributes, lookup, metadata);
    if (level) {
      metadata.appearance = appearance_in(level->node->attributes());
      level->add_pyramid(shape, metadata);
    }
    return metadata;
  }

 private:
  void apply_ome_axes(const std::vector<Axis>& described, Metadata& metadata) const {
    const bool is_own = attributes.contains("bigfft_format_version");
    metadata.is_picture = recorded_as_picture(attributes).value_or(true);
    for (std::size_t i = 0; i < shape.size(); ++i) {
      // OME must give every axis a step and a type, so bigfft writes 1 and "space" where it knows none.
      const Axis& given = described[i];
      const bool is_filler = is_own && given.step == 1 && given.unit.empty();
      if (is_filler || (!given.step && given.name.empty())) continue;
      Axis& axis = metadata.axes[i];
      axis = {.name = given.name,
              .unit = given.unit.empty() ? axis.unit : given.unit,
              .step = given.step,
              .origin = given.origin,
              .notes = axis.notes,
              .role = is_own ? axis.role : given.role};
    }
  }

  std::optional<Node> sibling(const std::string& other) const {
    const fs::path group = layout_.folder.parent_path();
    if (other.empty() || other[0] == '.' || other.find('/') != std::string::npos) return {};
    if (!is_node(group) || !is_node(group / other)) return {};
    Node node(group / other);
    return node.is_array() ? std::optional(std::move(node)) : std::nullopt;
  }

  std::vector<std::string> names_;
  std::shared_ptr<NodeCache> nodes_;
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
      if (node.is_array()) return std::make_shared<ZarrArray>(path_, name, node, nodes_);
      // The name of an image means its finest level.
      const std::string finest =
          fs::path(name) / text_of(member(item(member(node.multiscales(), "datasets"), 0), "path"));
      if (const Node level(folder_of(finest)); level.is_array())
        return std::make_shared<ZarrArray>(path_, finest, level, nodes_);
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
    entry.is_dimension = node.dimension_names() == std::vector{name.filename().string()};
    if (entry.is_array() && entry.is_dimension) entry.kind = Entry::Kind::auxiliary;
    return entry;
  }

  fs::path path_;
  std::shared_ptr<NodeCache> nodes_ = std::make_shared<NodeCache>();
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
