#include "formats/hdf5/scales.hpp"

#include <fmt/format.h>

#include "formats/grid_mapping.hpp"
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

hobj_ref_t reference_to(const Id& object) {
  hobj_ref_t reference = 0;
  must(H5Rcreate(&reference, *object, ".", H5R_OBJECT, -1));
  return reference;
}

Id create_beside(const Id& group, const std::string& name, hid_t type, const Id& space, bool netcdf) {
  return Id(must(H5Dcreate2(*group, name.c_str(), type, *space, H5P_DEFAULT,
                            *creation_properties(H5P_DATASET_CREATE, netcdf), H5P_DEFAULT)));
}

}  // namespace

Id creation_properties(hid_t kind, bool netcdf) {
  constexpr unsigned ordered = H5P_CRT_ORDER_TRACKED | H5P_CRT_ORDER_INDEXED;
  Id properties(must(H5Pcreate(kind)));
  must(H5Pset_obj_track_times(*properties, false));
  if (netcdf) must(H5Pset_attr_creation_order(*properties, ordered));
  if (netcdf && kind != H5P_DATASET_CREATE) must(H5Pset_link_creation_order(*properties, ordered));
  return properties;
}

void write_scales(const Id& file, const Id& dataset, const OutputDescription& output, bool netcdf) {
  const std::filesystem::path path = "/" / std::filesystem::path(output.name);
  const Id group(must(H5Gopen2(*file, path.parent_path().c_str(), H5P_DEFAULT)));
  Metadata metadata = output.own_metadata();
  // A spectrum's attributes keep a projection only as text, and its inverse needs CF's parameters too.
  if (output.metadata.projection().empty()) metadata.grid_mapping = output.metadata.grid_mapping;
  const std::string projection = metadata.projection();
  if (netcdf) metadata = labelled_for_gdal(std::move(metadata));
  const std::vector<std::string> names = dimension_names(metadata, path.filename());
  std::vector<hobj_ref_t> references(names.size());
  std::vector<hvl_t> lists(names.size());
  for (int i = 0; i < std::ssize(names); ++i) {
    const Axis& axis = metadata.axes[i];
    const std::vector<double> values = netcdf ? axis.values(output.shape[i]) : axis.coordinates;
    if (values.empty() && !netcdf) continue;
    const Id scale = create_beside(group, names[i], axis.is_whole() ? H5T_NATIVE_INT64 : H5T_NATIVE_DOUBLE,
                                   simple_space({output.shape[i]}), netcdf);
    write_terminated(*scale, "CLASS", "DIMENSION_SCALE");
    write_terminated(*scale, "NAME",
                     values.empty() ? fmt::format("{}{:10}", placeholder_name, output.shape[i]) : names[i]);
    if (netcdf) write_attribute(*scale, "_Netcdf4Dimid", H5T_NATIVE_INT, Id(must(H5Screate(H5S_SCALAR))), &i);
    const ScaleUse use{reference_to(dataset), i};
    write_attribute(*scale, "REFERENCE_LIST", *scale_use_type(), simple_space({1}), &use);
    references[i] = reference_to(scale);
    lists[i] = {1, &references[i]};
    if (values.empty()) continue;
    write_attributes(*scale, axis.all_notes());
    must(H5Dwrite(*scale, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, values.data()));
  }
  if (netcdf || metadata.has_coordinates()) {
    write_attribute(*dataset, "DIMENSION_LIST", *Id(must(H5Tvlen_create(H5T_STD_REF_OBJ))),
                    simple_space({std::ssize(lists)}), lists.data());
  }
  if (metadata.grid_mapping.empty() || path.filename() == "crs") return;
  write_attributes(*create_beside(group, "crs", H5T_NATIVE_INT, Id(must(H5Screate(H5S_SCALAR))), netcdf),
                   metadata.grid_mapping);
  write_attributes(*dataset, {{"grid_mapping", {.texts = {"crs"}}}});
  // Where rioxarray looks for a code.
  if (projection.starts_with("EPSG:")) write_attributes(*dataset, {{"crs", {.texts = {projection}}}});
}

}  // namespace bigfft::detail::formats::hdf5
