#include "formats/hdf5/array.hpp"

#include <algorithm>

#include "formats/bytes.hpp"
#include "formats/frequencies.hpp"
#include "formats/grid_mapping.hpp"
#include "formats/hdf5/attributes.hpp"
#include "formats/hdf5/dialects.hpp"

namespace bigfft::detail::formats::hdf5 {
namespace {

std::string variable_name(std::string name) {
  const std::size_t start = name.rfind('/') + 1;
  if (name.substr(start).starts_with(non_coordinate_prefix)) name.erase(start, non_coordinate_prefix.size());
  return name;
}

/// Strings, or netCDF's rows of characters. Empty if the scale is neither.
std::vector<std::string> texts_of_scale(const Dataset& scale) {
  const Id type(must(H5Dget_type(*scale.id)));
  const Shape& shape = scale.shape;
  const auto size = static_cast<Index>(H5Tget_size(*type));
  const Index bytes = saturated_size(shape, size);
  if (H5Tget_class(*type) != H5T_STRING || shape.empty() || shape[0] > most_axis_texts || bytes == 0 ||
      bytes > most_axis_text_bytes)
    return {};
  const auto read = [&](void* into) {
    return H5Dread(*scale.id, *type, H5S_ALL, H5S_ALL, H5P_DEFAULT, into);
  };
  if (shape.size() == 1) return read_texts(*type, shape[0], read);
  std::string rows(bytes, '\0');
  if (shape.size() != 2 || size != 1 || read(rows.data()) < 0) return {};
  return cut_every(rows, shape[1]);
}

}  // namespace

DatasetArray::DatasetArray(Dataset dataset, std::shared_ptr<ScaleCache> scales)
    : dataset_(std::move(dataset)), scales_(std::move(scales)) {
  const Lock lock;
  file = dataset_.file;
  name = variable_name(dataset_.name);
  attributes = dataset_.attributes();
  if (dataset_.format) number = *dataset_.format;
  if (holds_unsigned_cells(dataset_)) number.scalar = Scalar::u16;
  dimensions_ = scales_->dimensions_of(dataset_, attributes);
  is_netcdf_ = is_netcdf(dataset_, attributes, dimensions_);
  shape = is_netcdf_ ? netcdf_shape(dataset_, dimensions_) : shape_without_padding(dataset_);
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
  const bool is_one_run = storage.offset && shape == dataset_.shape;
  Access access = is_one_run  ? contiguous_access(*this, dataset_.files.back(), *storage.offset)
                  : by_chunks ? chunk_access(dataset_, storage)
                              : library_access(dataset_, storage);
  access.files.assign(storage.files.begin(), storage.files.end());
  if (storage.is_filtered) access.packed_chunk = storage.largest_chunk;
  access.written = dataset_.shape;
  return access;
}

Packing DatasetArray::packing(std::vector<std::string>& warnings) const {
  refuse_minc(*this);
  return is_netcdf_ ? netcdf_packing(*this, warnings) : attribute_packing(*this);
}

Metadata DatasetArray::metadata() const {
  const Lock lock;
  Metadata metadata = StoredArray::metadata();
  const std::vector<std::string> labels = texts_in(attributes, "DIMENSION_LABELS");
  for (std::size_t i = 0; i < shape.size(); ++i) {
    Axis& axis = metadata.axes[i];
    if (dimensions_[i] != nullptr) {
      const auto scale =
          std::make_shared<DatasetArray>(open_dataset(dataset_.id, file, dimensions_[i]->name), scales_);
      const std::string dimension = scale->name.substr(scale->name.rfind('/') + 1);
      if (passes_over_frequencies(*this, i, dimension, axis)) continue;
      axis.take_name(dimension);
      if (scale->other_kind().empty()) read_coordinates(scale, shape[i], axis);
      axis.take_texts(texts_of_scale(scale->dataset_), shape[i]);
    }
    if (labels.size() == shape.size() && !labels[i].empty()) axis.name = labels[i];
  }
  read_imaging_axes(dataset_, attributes, shape, metadata.axes);
  const auto lookup = [&](const std::string& other) {
    return attributes_at(*dataset_.id, std::filesystem::path(dataset_.name).parent_path() / other);
  };
  read_grid_mapping(attributes, lookup, metadata);
  return metadata;
}

}  // namespace bigfft::detail::formats::hdf5
