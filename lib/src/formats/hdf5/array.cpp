#include "formats/hdf5/array.hpp"

#include "formats/bytes.hpp"
#include "formats/hdf5/attributes.hpp"

namespace bigfft::detail::formats::hdf5 {
namespace {

std::string variable_name(std::string name) {
  const std::size_t start = name.rfind('/') + 1;
  if (name.substr(start).starts_with(non_coordinate_prefix)) name.erase(start, non_coordinate_prefix.size());
  return name;
}

/// Fiji and ilastik give the voxel size of the last axes, before any channels or complex parts.
void apply_voxel_size(const std::vector<long double>& sizes, const Shape& shape, std::vector<Axis>& axes) {
  const Axis& last = axes.back();
  const bool ends_in_channels =
      shape.size() > sizes.size() && !last.step &&
      (last.name.empty() ? shape.back() <= 4 : last.name == "c" || last.name == "s");
  auto axis = axes.rbegin() + (ends_in_channels ? 1 : 0);
  for (auto given = sizes.rbegin(); given != sizes.rend() && axis != axes.rend(); ++given, ++axis) {
    const auto size = static_cast<double>(*given);
    if (!std::isnormal(size) || !axis->coordinates.empty() || axis->has_step(size, "micrometer")) continue;
    *axis = {axis->name, "micrometer",
             static_cast<float>(size) == size ? as_decimal(static_cast<float>(size)) : size};
  }
}

}  // namespace

DatasetArray::DatasetArray(Dataset dataset) : dataset_(std::move(dataset)) {
  const Lock lock;
  file = dataset_.file;
  name = variable_name(dataset_.name);
  attributes = dataset_.attributes();
  if (dataset_.format) number = *dataset_.format;
  const std::vector<Dimension> dimensions = dimensions_of(dataset_, attributes);
  is_netcdf_ = is_netcdf(dataset_, attributes, dimensions);
  shape = is_netcdf_ ? netcdf_shape(dataset_, dimensions) : dataset_.shape;
}

std::string DatasetArray::other_kind() const {
  if (!dataset_.format) return dataset_.type_name();
  if (is_placeholder(attributes)) return "netCDF dimension without values";
  // MATLAB keeps text, the shape of an empty array and the handle of an object as integers.
  const std::vector<long double> empty = numbers_in(attributes, "MATLAB_empty");
  if (!empty.empty() && empty[0] != 0) return "empty MATLAB array";
  const std::string kind = text_in(attributes, "MATLAB_class");
  return kind.empty() || kind == "logical" || parse_number_type(kind) ? "" : "MATLAB " + kind;
}

Access DatasetArray::access() const {
  if (dataset_.shape != shape && std::ranges::count(dataset_.shape, 0) != 0)
    return {.grain = Shape(shape.size(), 1), .files = dataset_.files, .written = dataset_.shape};
  if (!storage_) storage_ = inspect_storage(dataset_);
  const Storage& storage = *storage_;
  const bool by_chunks =
      !storage.chunk.empty() && (!storage.filters.empty() ||
                                 storage.largest_chunk_bytes <= 2 * block_bytes(dataset_.shape, number.size));
  Access access = storage.offset ? contiguous_access(*this, dataset_.files.back(), *storage.offset)
                  : by_chunks    ? chunk_access(dataset_, storage)
                                 : library_access(dataset_, storage);
  access.files.assign(storage.files.begin(), storage.files.end());
  if (storage.is_filtered) access.packed_chunk = storage.largest_chunk;
  access.written = dataset_.shape;
  return access;
}

Packing DatasetArray::packing(std::vector<std::string>& warnings) const {
  return is_netcdf_ ? netcdf_packing(*this, warnings) : attribute_packing(*this);
}

Metadata DatasetArray::metadata() const {
  const Lock lock;
  Metadata metadata = StoredArray::metadata();
  const std::vector<std::string> labels = texts_in(attributes, "DIMENSION_LABELS");
  std::vector<Dimension> dimensions = dimensions_of(dataset_, attributes);
  for (std::size_t i = 0; i < shape.size(); ++i) {
    Axis& axis = metadata.axes[i];
    if (dimensions[i].scale) {
      const auto scale = std::make_shared<DatasetArray>(*std::move(dimensions[i].scale));
      axis.take_name(scale->name.substr(scale->name.rfind('/') + 1));
      if (scale->other_kind().empty()) read_coordinates(scale, shape[i], axis);
    }
    if (labels.size() == shape.size() && !labels[i].empty()) axis.name = labels[i];
  }
  apply_voxel_size(numbers_in(attributes, "element_size_um"), shape, metadata.axes);
  if (const std::string mapping = text_in(attributes, "grid_mapping"); !mapping.empty()) {
    const std::string path = std::filesystem::path(dataset_.name).parent_path() / mapping;
    const bool is_there = H5Lexists(*dataset_.id, path.c_str(), H5P_DEFAULT) > 0;
    if (const Id variable(is_there ? H5Oopen(*dataset_.id, path.c_str(), H5P_DEFAULT) : H5I_INVALID_HID);
        variable)
      metadata.grid_mapping = projection_in(read_attributes(*variable).value_or(Attributes()));
  }
  return metadata;
}

}  // namespace bigfft::detail::formats::hdf5
