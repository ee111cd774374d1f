#include <fmt/format.h>

#include <numeric>

#include <bigfft/errors.hpp>

#include "formats/frequencies.hpp"
#include "formats/json_attributes.hpp"
#include "formats/zarr/chunk_store.hpp"
#include "formats/zarr/group.hpp"
#include "formats/zarr/ome_output.hpp"
#include "formats/zarr/pyramid.hpp"
#include "formats/zarr/zarr.hpp"
#include "support/units.hpp"

// An array with nothing to say is written bare; otherwise a group holds it, with OME's scales and xarray's
// coordinates. The documents are written last, since they must suit the group as it is then.
namespace bigfft::detail::formats::zarr {
namespace {

namespace fs = std::filesystem;

class ZarrOutput : public ChunkedArray {
 public:
  ZarrOutput(OutputDescription given, const std::optional<std::vector<int>>& image_order)
      : ChunkedArray(std::move(given)),
        is_image_(image_order.has_value()),
        order_(image_order.value_or(std::vector<int>(description().shape.size()))),
        stored_(image_order ? as_image(description(), *image_order) : description()) {
    const OutputDescription& output = description();
    if (!is_image_) std::iota(order_.begin(), order_.end(), 0);
    if (output.spectrum) metadata_.axes = frequency_axes(output.metadata.axes, *output.spectrum);
    const bool has_more = is_image_ || output.metadata.has_coordinates() || output.metadata.has_steps() ||
                          metadata_.has_texts() || !metadata_.grid_mapping.empty() ||
                          (output.spectrum && has_names());
    place_ = output.is_named() ? fs::path(output.name).relative_path().lexically_normal()
             : has_more        ? "0"
                               : "";
    if (is_whole_image()) levels_ = coarser_levels(stored_.description());
  }

  const fs::path& place() const { return place_; }
  const OutputArray& stored() const override { return stored_; }
  Shape grain() const override {
    const Shape chunk = stored_.grain();
    Shape grain(chunk.size());
    for (std::size_t i = 0; i < chunk.size(); ++i) grain[order_[i]] = chunk[i];
    return grain;
  }

  Index writer_bytes(Type type) const override {
    return stored_.writer_bytes(type) + (levels_.empty() ? 0 : coarsening_bytes(stored_));
  }

  Index create(const File& /*file*/, const fs::path& folder) const override {
    fs::path inner = folder;
    for (const fs::path& part : place_) make_folder(inner /= part);
    return 0;
  }

  /// The file holds the parts of chunks that wait, of one array after another.
  std::vector<Index> create_together(const OutputArrays& arrays, const File& file,
                                     const fs::path& folder) const override {
    std::vector<Index> offsets;
    Index end = 0;
    for (const OutputArray* array : arrays) {
      array->create(file, folder);
      offsets.push_back(std::exchange(end, end + array->bytes()));
    }
    return offsets;
  }

  std::unique_ptr<OutputStore> open(const OutputSite& site, std::unique_ptr<Store> blocks,
                                    int writers) const override {
    if (!levels_.empty())
      return std::make_unique<PyramidStore>(stored_, levels_, site, order_, std::move(blocks), writers);
    return std::make_unique<ChunkStore>(stored_, site, site.folder / place_, order_, std::move(blocks),
                                        writers);
  }

  /// Adds its documents, and those of the coordinates and the projection that the group lacks. Its chunks lie
  /// in `folder`, unless that is empty.
  void describe(Documents& documents, GroupNames& names, const fs::path& folder) const {
    ArrayDocument array = document_of(stored_);
    if (has_names() || !place_.empty()) array.dimensions = wanted_dimensions();
    if (!place_.empty()) describe_in_group(array, documents, names);
    documents.add_array(place_, array);
    for (std::size_t i = 0; i < levels_.size(); ++i) {
      ArrayDocument level = document_of(levels_[i].array);
      // For xarray, a dimension has one length in all of a group.
      for (std::size_t axis = 0; axis < level.shape.size(); ++axis) {
        level.dimensions.push_back(level.shape[axis] == array.shape[axis]
                                       ? array.dimensions[axis]
                                       : fmt::format("dim_{}_{}", array.dimensions[axis], i + 1));
      }
      documents.add_array(std::to_string(i + 1), level);
    }
    if (!is_whole_image() || folder.empty()) return;
    const Json omero = describe_channels(levels_.empty() ? stored_ : levels_.back().array,
                                         folder / std::to_string(levels_.size()));
    Json attributes = documents.group_attributes("");
    if (!omero.is_null()) attributes["omero"] = omero;
    documents.set_group_attributes("", attributes);
  }

 private:
  bool has_names() const {
    return !std::ranges::all_of(description().metadata.axes, &std::string::empty, &Axis::name);
  }

  /// The store holds nothing else, so it can have levels and channels.
  bool is_whole_image() const {
    return is_image_ && !description().is_named() && !description().number.complex;
  }

  static ArrayDocument document_of(const OutputArray& array) {
    const OutputDescription& output = array.description();
    Attributes attributes = output_attributes(output.spectrum);
    attributes.merge(axis_attributes(output.metadata, output.shape));
    if (output.spectrum) attributes.merge(coordinate_attributes(output.metadata.axes, *output.spectrum));
    attributes.merge(Attributes(output.metadata.notes));
    return {output.shape, array.grain(), output.number, true, attributes_as_json(attributes)};
  }

  /// The last three axes are z, y and x if they have steps and no names.
  std::vector<std::string> wanted_dimensions() const {
    Metadata named = metadata_;
    const std::string letters = "xyz";
    for (std::size_t i = 0; i < std::min(named.axes.size(), letters.size()); ++i) {
      Axis& axis = named.axes.rbegin()[i];
      const std::string letter = letters.substr(i, 1);
      const bool is_space =
          role_of(axis) == AxisRole::space || (role_of(axis) == AxisRole::unknown && axis.step);
      if (axis.name.empty() && is_space && std::ranges::count(named.axes, letter, &Axis::name) == 0)
        axis.name = letter;
    }
    return dimension_names(named, place_.filename());
  }

  void describe_in_group(ArrayDocument& array, Documents& documents, GroupNames& names) const {
    const fs::path group = place_.parent_path();
    documents.add_group(group);
    for (std::size_t i = 0; i < array.shape.size(); ++i) {
      const Axis& axis = metadata_.axes[i];
      const bool suits_ome = is_image_ && metadata_.grid_mapping.empty() &&
                             (axis.unit.empty() || !standard_unit(axis.unit).empty());
      const std::vector<double> values = suits_ome ? axis.coordinates : axis.values(array.shape[i]);
      const GroupDimension dimension = dimension_of(axis, array.shape[i], values);
      GroupNames::Claim claim = names.claim(array.dimensions[i], dimension);
      if (claim.is_new && !dimension.has_coordinates() && documents.store_has(group / claim.name)) {
        // The coordinates of the array that this one replaces must not become its own.
        names.others.insert(claim.name);
        claim = names.claim(array.dimensions[i], dimension);
      }
      array.dimensions[i] = claim.name;
      if (claim.is_new && !dimension.texts.empty()) documents.add_texts(group / claim.name, dimension.texts);
      if (claim.is_new && !dimension.values.empty())
        documents.add_values(group / claim.name, values, axis.is_whole(), axis.all_notes(), {claim.name});
    }
    if (!metadata_.grid_mapping.empty()) {
      const GroupNames::Claim claim = names.claim(metadata_.grid_mapping);
      if (claim.is_new) documents.add_values(group / claim.name, {0}, true, metadata_.grid_mapping, {});
      array.attributes["grid_mapping"] = claim.name;
    }
    list_image(documents, place_,
               is_image_ ? describe_image(metadata_, array.dimensions, place_.filename(), levels_) : Json());
  }

  bool is_image_;
  std::vector<int> order_;  ///< For each stored axis, that of the tiles.
  ChunkedArray stored_;
  Metadata metadata_ = stored_.description().own_metadata();
  fs::path place_;
  std::vector<Level> levels_;
};

const ZarrOutput& as_zarr(const OutputArray* array) { return dynamic_cast<const ZarrOutput&>(*array); }

Documents documents_of(const OutputArrays& arrays, const fs::path& joined, const fs::path& folder = {}) {
  std::map<fs::path, std::set<std::string>> written;
  for (const OutputArray* array : arrays) {
    fs::path group;
    for (const fs::path& part : place_of(*array)) {
      written[group].insert(part);
      group /= part;
    }
  }
  Documents documents(joined);
  std::map<fs::path, GroupNames> names;
  for (const OutputArray* array : arrays) {
    const fs::path group = place_of(*array).parent_path();
    if (!names.contains(group)) names[group] = names_in_group(joined, group, written[group]);
    as_zarr(array).describe(documents, names[group], folder);
  }
  // xarray warns without it. Viewers add labels to a picture's group, which stale metadata would hide.
  if (!arrays.front()->description().metadata.is_picture) documents.start_consolidating();
  documents.consolidate();
  return documents;
}

}  // namespace

fs::path place_of(const OutputArray& array) { return as_zarr(&array).place(); }

void check_joining(const OutputArrays& arrays, const fs::path& store) {
  for (const OutputArray* array : arrays) check_place(store, place_of(*array));
  // A document that cannot be updated is better found before the work than after it.
  documents_of(arrays, store);
}

std::vector<fs::path> write_documents(const OutputArrays& arrays, const fs::path& folder,
                                      const fs::path& joined) {
  return documents_of(arrays, joined, folder).write(folder);
}

std::unique_ptr<OutputArray> describe_output(OutputDescription output,
                                             std::vector<std::string>& /*warnings*/) {
  codec_named("blosc", output.path);
  for (const fs::path& part : fs::path(output.name).relative_path()) {
    if (part.string().starts_with('.') || part == "zarr.json")
      throw InvalidArgument(fmt::format("`out_dataset` {:.80}: Zarr keeps the name {:.80} for itself",
                                        output.name, part.string()));
  }
  const std::optional<std::vector<int>> order = image_order(output);
  return std::make_unique<ZarrOutput>(std::move(output), order);
}

}  // namespace bigfft::detail::formats::zarr
