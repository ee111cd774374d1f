#include "formats/hdf5/scales.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "formats/frequencies.hpp"
#include "formats/grid_mapping.hpp"
#include "formats/group_dimensions.hpp"
#include "formats/hdf5/attributes.hpp"
#include "formats/hdf5/dimensions.hpp"

namespace bigfft::detail::formats::hdf5 {
namespace {

/// HDF5's own functions for scales expect their strings to end in a null.
void write_terminated(hid_t object, const char* name, const std::string& text) {
  const Id type(must(H5Tcopy(H5T_C_S1)));
  must(H5Tset_size(*type, text.size() + 1));
  write_attribute(object, name, *type, Id(must(H5Screate(H5S_SCALAR))), text.c_str());
}

/// netCDF's strings have a variable length.
Id string_type() {
  Id type(must(H5Tcopy(H5T_C_S1)));
  must(H5Tset_size(*type, H5T_VARIABLE));
  must(H5Tset_cset(*type, H5T_CSET_UTF8));
  return type;
}

void write_strings(const Id& dataset, const std::vector<std::string>& texts) {
  std::vector<const char*> starts(texts.size());
  std::ranges::transform(texts, starts.begin(), [](const std::string& text) { return text.c_str(); });
  must(H5Dwrite(*dataset, *string_type(), H5S_ALL, H5S_ALL, H5P_DEFAULT,
                static_cast<const void*>(starts.data())));
}

hobj_ref_t reference_to(const Id& object) {
  hobj_ref_t reference = 0;
  must(H5Rcreate(&reference, *object, ".", H5R_OBJECT, -1));
  return reference;
}

std::filesystem::path path_of(const NewDataset& dataset) {
  return ("/" / std::filesystem::path(dataset.output->name)).lexically_normal();
}

class ScaleWriter {
 public:
  ScaleWriter(const Id& file, const std::vector<NewDataset>& datasets, bool netcdf)
      : file_(file), netcdf_(netcdf) {
    for (const NewDataset& dataset : datasets) {
      for (std::filesystem::path path = path_of(dataset); path.has_relative_path(); path = path.parent_path())
        groups_[path.parent_path()].others.insert(path.filename());
    }
  }

  void add(const NewDataset& dataset) {
    const OutputDescription& output = *dataset.output;
    Metadata metadata = output.own_metadata();
    const std::string projection = metadata.projection();
    // A spectrum's attributes keep a projection only as text, and its inverse needs CF's parameters too.
    if (output.metadata.projection().empty()) metadata.grid_mapping = output.metadata.grid_mapping;
    if (netcdf_) metadata = labelled_for_gdal(std::move(metadata));
    if (netcdf_ && output.spectrum) metadata.axes = frequency_axes(output.metadata.axes, *output.spectrum);
    if (netcdf_ || metadata.has_coordinates() || metadata.has_texts()) attach_scales(dataset, metadata);
    if (!metadata.grid_mapping.empty()) attach_projection(dataset, metadata.grid_mapping);
    // Where rioxarray looks for a code.
    if (projection.starts_with("EPSG:")) write_attributes(*dataset.id, {{"crs", {.texts = {projection}}}});
  }

  void list_uses() const {
    for (const auto& [path, scale] : scales_) {
      write_attribute(*scale.id, "REFERENCE_LIST", *scale_use_type(), simple_space({std::ssize(scale.uses)}),
                      scale.uses.data());
    }
  }

 private:
  struct NewScale {
    Id id;
    std::vector<ScaleUse> uses;
  };

  Id create(const std::filesystem::path& path, hid_t type, const Id& space) const {
    return Id(must(H5Dcreate2(*file_, path.c_str(), type, *space, H5P_DEFAULT,
                              *creation_properties(H5P_DATASET_CREATE, netcdf_), H5P_DEFAULT)));
  }

  void create_scale(const std::filesystem::path& path, const Axis& axis, const GroupDimension& dimension) {
    const int number = static_cast<int>(scales_.size());
    const Id type = dimension.texts.empty()
                        ? Id(must(H5Tcopy(axis.is_whole() ? H5T_NATIVE_INT64 : H5T_NATIVE_DOUBLE)))
                        : string_type();
    const Id& scale = scales_[path].id = create(path, *type, simple_space({dimension.length}));
    write_terminated(*scale, "CLASS", "DIMENSION_SCALE");
    write_terminated(*scale, "NAME",
                     !dimension.has_coordinates() ? fmt::format("{}{:10}", placeholder_name, dimension.length)
                                                  : path.filename().string());
    if (netcdf_)
      write_attribute(*scale, "_Netcdf4Dimid", H5T_NATIVE_INT, Id(must(H5Screate(H5S_SCALAR))), &number);
    if (!dimension.texts.empty()) write_strings(scale, dimension.texts);
    if (dimension.values.empty()) return;
    write_attributes(*scale, axis.all_notes());
    must(H5Dwrite(*scale, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, dimension.values.data()));
  }

  void attach_scales(const NewDataset& dataset, const Metadata& metadata) {
    const std::filesystem::path group = path_of(dataset).parent_path();
    const std::vector<std::string> names = dimension_names(metadata, path_of(dataset).filename());
    std::vector<hobj_ref_t> references(names.size());
    std::vector<hvl_t> lists(names.size());
    for (int i = 0; i < std::ssize(names); ++i) {
      const Axis& axis = metadata.axes[i];
      const Index length = dataset.output->shape[i];
      if (axis.coordinates.empty() && axis.texts.empty() && !netcdf_) continue;
      const GroupDimension dimension = dimension_of(axis, length, axis.values(length));
      const GroupNames::Claim claim = groups_[group].claim(names[i], dimension);
      if (claim.is_new) create_scale(group / claim.name, axis, dimension);
      NewScale& scale = scales_.at(group / claim.name);
      // Its padding goes into the file too, so it must be zero.
      ScaleUse& use = scale.uses.emplace_back();
      use.dataset = reference_to(dataset.id);
      use.dimension = i;
      references[i] = reference_to(scale.id);
      lists[i] = {1, &references[i]};
    }
    write_attribute(*dataset.id, "DIMENSION_LIST", *Id(must(H5Tvlen_create(H5T_STD_REF_OBJ))),
                    simple_space({std::ssize(lists)}), lists.data());
  }

  void attach_projection(const NewDataset& dataset, const Attributes& projection) {
    const std::filesystem::path group = path_of(dataset).parent_path();
    const GroupNames::Claim claim = groups_[group].claim(projection);
    if (claim.is_new)
      write_attributes(*create(group / claim.name, H5T_NATIVE_INT, Id(must(H5Screate(H5S_SCALAR)))),
                       projection);
    write_attributes(*dataset.id, {{"grid_mapping", {.texts = {claim.name}}}});
  }

  const Id& file_;
  bool netcdf_;
  std::map<std::filesystem::path, GroupNames> groups_;
  std::map<std::filesystem::path, NewScale> scales_;
};

}  // namespace

Id creation_properties(hid_t kind, bool netcdf) {
  constexpr unsigned ordered = H5P_CRT_ORDER_TRACKED | H5P_CRT_ORDER_INDEXED;
  Id properties(must(H5Pcreate(kind)));
  must(H5Pset_obj_track_times(*properties, false));
  if (netcdf) must(H5Pset_attr_creation_order(*properties, ordered));
  if (netcdf && kind != H5P_DATASET_CREATE) must(H5Pset_link_creation_order(*properties, ordered));
  return properties;
}

void write_scales(const Id& file, const std::vector<NewDataset>& datasets, bool netcdf) {
  ScaleWriter writer(file, datasets, netcdf);
  for (const NewDataset& dataset : datasets) writer.add(dataset);
  writer.list_uses();
}

}  // namespace bigfft::detail::formats::hdf5
