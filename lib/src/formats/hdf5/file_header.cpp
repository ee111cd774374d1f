#include "formats/hdf5/file_header.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "formats/frequencies.hpp"
#include "formats/hdf5/attributes.hpp"
#include "formats/hdf5/scales.hpp"

namespace bigfft::detail::formats::hdf5 {
namespace {

constexpr Index data_alignment = 4 * KiB;

struct Image {
  std::vector<std::byte> bytes;
  bool is_sealed = false;  ///< It grows no more, so it never has to hold the values.
};

/// A file that exists only in `image`, which outlasts it. HDF5 cannot close a file after a failed flush, and
/// then crashes at exit, so it never gets to write to a disk.
Id create_in_memory(Image& image, Index data_bytes, bool netcdf) {
  H5FD_file_image_callbacks_t callbacks{};
  callbacks.image_realloc = [](void*, std::size_t size, H5FD_file_image_op_t, void* target) -> void* {
    Image& grown = *static_cast<Image*>(target);
    if (grown.is_sealed) return nullptr;
    grown.bytes.resize(size);
    return grown.bytes.data();
  };
  callbacks.image_free = [](void*, H5FD_file_image_op_t, void*) -> herr_t { return 0; };
  callbacks.udata_copy = [](void* target) { return target; };
  callbacks.udata_free = [](void*) -> herr_t { return 0; };
  callbacks.udata = &image;

  const Id access(must(H5Pcreate(H5P_FILE_ACCESS)));
  must(H5Pset_fapl_core(*access, data_alignment, false));
  must(H5Pset_file_image_callbacks(*access, &callbacks));
  must(H5Pset_alignment(*access, std::min(data_bytes, data_alignment), data_alignment));
  must(H5Pset_small_data_block_size(*access, 0));
  must(H5Pset_sieve_buf_size(*access, 0));  // No write may wait until the file is closed.
  // HDF5 first tries to open a file of this name, and a folder cannot be opened.
  return Id(must(H5Fcreate("/", H5F_ACC_TRUNC, *creation_properties(H5P_FILE_CREATE, netcdf), *access)));
}

Id type_for(const NumberFormat& number) {
  const std::array integers{H5T_NATIVE_INT8,  H5T_NATIVE_UINT8,  H5T_NATIVE_INT16, H5T_NATIVE_UINT16,
                            H5T_NATIVE_INT32, H5T_NATIVE_UINT32, H5T_NATIVE_INT64, H5T_NATIVE_UINT64};
  const hid_t part = is_integer(number.scalar)      ? integers.at(static_cast<std::size_t>(number.scalar))
                     : number.scalar == Scalar::f64 ? H5T_NATIVE_DOUBLE
                                                    : H5T_NATIVE_FLOAT;
  if (!number.complex) return Id(must(H5Tcopy(part)));
  Id pair(must(H5Tcreate(H5T_COMPOUND, number.size)));
  must(H5Tinsert(*pair, "r", 0, part));
  must(H5Tinsert(*pair, "i", number.size / 2, part));
  return pair;
}

/// netCDF needs a name for a compound.
void name_complex_type(const Id& file, const Id& type, const NumberFormat& number) {
  const Id creation(must(H5Pcreate(H5P_DATATYPE_CREATE)));
  must(H5Pset_obj_track_times(*creation, false));
  const char* name = number.scalar == Scalar::f64 ? "_PFNC_DOUBLE_COMPLEX_TYPE" : "_PFNC_FLOAT_COMPLEX_TYPE";
  must(H5Tcommit2(*file, name, *type, H5P_DEFAULT, *creation, H5P_DEFAULT));
}

Id create_dataset(const Id& file, const std::string& name, const Id& space, const Id& type, bool netcdf) {
  std::filesystem::path group = "/";
  for (const std::filesystem::path& part : std::filesystem::path(name).parent_path().relative_path()) {
    if (H5Lexists(*file, (group /= part).c_str(), H5P_DEFAULT) > 0) continue;
    const Id made(must(H5Gcreate2(*file, group.c_str(), H5P_DEFAULT,
                                  *creation_properties(H5P_GROUP_CREATE, netcdf), H5P_DEFAULT)));
  }
  const Id creation = creation_properties(H5P_DATASET_CREATE, netcdf);
  must(H5Pset_fill_time(*creation, H5D_FILL_TIME_NEVER));
  return Id(must(H5Dcreate2(*file, name.c_str(), *type, *space, H5P_DEFAULT, *creation, H5P_DEFAULT)));
}

/// The voxel size for Fiji and ilastik, if the last three axes have one.
Attributes voxel_attribute(const Metadata& metadata) {
  Attribute sizes;
  for (std::size_t i = metadata.axes.size() - 3; i < metadata.axes.size(); ++i) {
    const std::optional<Axis> axis = metadata.axes[i].in_unit("micrometer");
    if (!axis || !axis->step) return {};
    sizes.numbers.push_back(std::abs(*axis->step));
  }
  return {{"element_size_um", sizes}};
}

Attributes attributes_for(const OutputDescription& output, bool netcdf) {
  Attributes attributes = output_attributes(output.spectrum);
  attributes.merge(Attributes(output.metadata.notes));
  attributes.merge(axis_attributes(output.metadata, output.shape));
  if (output.spectrum) attributes.merge(coordinate_attributes(output.metadata.axes, *output.spectrum));
  if (!netcdf && !output.spectrum) attributes.merge(voxel_attribute(output.metadata));
  return attributes;
}

/// netCDF's readers mask NaN only if that is the `_FillValue`, which must have the variable's type.
void mark_holes(const Id& dataset, const Id& type, const NumberFormat& number) {
  const float narrow = NAN;
  const double wide = NAN;
  write_attribute(*dataset, "_FillValue", *type, simple_space({1}),
                  number.scalar == Scalar::f32 ? static_cast<const void*>(&narrow) : &wide);
}

/// Only a write makes HDF5 allocate the values. It then fails, unless it falls within the sealed image.
Index allocate_values(const NewDataset& dataset) {
  const std::array<hsize_t, max_rank> origin{};
  const std::complex<double> zero;
  const Id space = simple_space(dataset.output->shape);
  must(H5Sselect_elements(*space, H5S_SELECT_SET, 1, origin.data()));
  H5Dwrite(*dataset.id, *type_for(dataset.output->number), *simple_space({1}), *space, H5P_DEFAULT, &zero);
  return must(static_cast<Index>(H5Dget_offset(*dataset.id)));
}

/// Returns the offsets of the values.
std::vector<Index> build_image(Image& image, const OutputArrays& arrays, bool netcdf) {
  const Lock lock;
  const Id file = create_in_memory(image, std::ranges::min(arrays, {}, &OutputArray::bytes)->bytes(), netcdf);
  if (netcdf) write_attributes(*file, {{"_NCProperties", {.texts = {"version=2"}}}});
  std::map<std::string, Id> types;
  std::vector<NewDataset> datasets;
  for (const OutputArray* array : arrays) {
    const OutputDescription& output = array->stored().description();
    const auto [type, is_new] = types.try_emplace(output.number.name(), type_for(output.number));
    if (is_new && netcdf && output.number.complex) name_complex_type(file, type->second, output.number);
    datasets.push_back(
        {create_dataset(file, output.name, simple_space(output.shape), type->second, netcdf), &output});
    write_attributes(*datasets.back().id, attributes_for(output, netcdf));
    if (netcdf && output.has_holes && !output.number.complex)
      mark_holes(datasets.back().id, type->second, output.number);
  }
  write_scales(file, datasets, netcdf);
  must(H5Fflush(*file, H5F_SCOPE_LOCAL));

  // Coming last, the values lie after all metadata.
  image.is_sealed = true;
  std::vector<Index> offsets(datasets.size());
  std::ranges::transform(datasets, offsets.begin(), allocate_values);
  return offsets;
}

}  // namespace

std::vector<Index> write_file_header(const File& file, const OutputArrays& arrays, bool netcdf) {
  Image image;
  std::vector<Index> offsets = build_image(image, arrays, netcdf);
  const std::span<const std::byte> bytes = image.bytes;
  const Index length = std::min(std::ranges::max(offsets), std::ssize(bytes));
  if (std::ranges::any_of(bytes.subspan(length), [](std::byte byte) { return byte != std::byte{0}; }))
    throw Error("HDF5 did not put the values last");
  file.write(0, bytes.first(length));
  return offsets;
}

}  // namespace bigfft::detail::formats::hdf5
