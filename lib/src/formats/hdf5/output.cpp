#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "formats/hdf5/attributes.hpp"
#include "formats/hdf5/hdf5.hpp"
#include "formats/hdf5/scales.hpp"

namespace bigfft::detail::formats::hdf5 {
namespace {

constexpr Index data_alignment = 4 * KiB;

using Image = std::vector<std::byte>;

/// A file that exists only in `image`, which outlasts it. HDF5 cannot close a file after a failed write, and
/// then crashes at exit, so it never gets to write to a disk.
Id create_in_memory(Image& image, Index data_bytes, bool netcdf) {
  H5FD_file_image_callbacks_t callbacks{};
  callbacks.image_realloc = [](void*, std::size_t size, H5FD_file_image_op_t, void* target) -> void* {
    static_cast<Image*>(target)->resize(size);
    return static_cast<Image*>(target)->data();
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

/// Signs the file, and gives a compound the name that netCDF needs.
void prepare_netcdf(const Id& file, const Id& type, const NumberFormat& number) {
  write_attributes(*file, {{"_NCProperties", {.texts = {"version=2"}}}});
  if (!number.complex) return;
  const Id creation(must(H5Pcreate(H5P_DATATYPE_CREATE)));
  must(H5Pset_obj_track_times(*creation, false));
  const char* name = number.scalar == Scalar::f64 ? "_PFNC_DOUBLE_COMPLEX_TYPE" : "_PFNC_FLOAT_COMPLEX_TYPE";
  must(H5Tcommit2(*file, name, *type, H5P_DEFAULT, *creation, H5P_DEFAULT));
}

Id create_dataset(const Id& file, const std::string& name, const Id& space, const Id& type, bool netcdf) {
  std::filesystem::path group = "/";
  for (const std::filesystem::path& part : std::filesystem::path(name).parent_path().relative_path()) {
    const Id made(must(H5Gcreate2(*file, (group /= part).c_str(), H5P_DEFAULT,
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

/// Readers of netCDF take an integer type's default fill for a missing value, so this moves it by 1.
class FillAvoidingStore : public Store {
 public:
  FillAvoidingStore(std::unique_ptr<Store> file, Scalar scalar) : file_(std::move(file)), scalar_(scalar) {}

  Pieces read(const View& buffer) override { return file_->read(buffer); }
  /// The pieces are dense, and hold the output's integers.
  void write(const Pieces& pieces) override {
    with_scalar(scalar_, [&]<class Stored>(Stored) {
      if constexpr (std::is_integral_v<Stored>) {
        const auto fill = static_cast<Stored>(default_fill(scalar_));
        for (const View& piece : pieces) {
          std::ranges::replace(std::span(reinterpret_cast<Stored*>(piece.data), piece.box.size()), fill,
                               static_cast<Stored>(fill - 1));
        }
      }
    });
    file_->write(pieces);
  }

 private:
  std::unique_ptr<Store> file_;
  Scalar scalar_;
};

class Hdf5Output : public OutputArray {
 public:
  Hdf5Output(OutputDescription output, bool netcdf) : OutputArray(std::move(output)), netcdf_(netcdf) {}

  Index create(const File& file, const std::filesystem::path& /*folder*/) const override {
    Image image;
    const Index offset = make_header(image);
    if (std::any_of(image.begin() + offset, image.end(), [](std::byte byte) { return byte != std::byte{0}; }))
      throw Error("HDF5 did not put the values last");
    image.resize(offset);
    file.write(0, image);
    return std::ssize(image);
  }

  std::unique_ptr<OutputStore> open(const OutputSite& site, std::unique_ptr<Store> blocks,
                                    int writers) const override {
    const NumberFormat& number = description().number;
    if (netcdf_ && is_integer(number.scalar) && number.size > 1)
      blocks = std::make_unique<FillAvoidingStore>(std::move(blocks), number.scalar);
    return OutputArray::open(site, std::move(blocks), writers);
  }

 private:
  Attributes attributes() const {
    const OutputDescription& output = description();
    Attributes attributes = output_attributes(output.spectrum);
    attributes.merge(Attributes(output.metadata.notes));
    attributes.merge(axis_attributes(output.metadata, output.shape));
    if (!netcdf_ && !output.spectrum) attributes.merge(voxel_attribute(output.metadata));
    return attributes;
  }

  /// Returns the offset of the values, before which the image holds all of the file.
  Index make_header(Image& image) const {
    const OutputDescription& output = description();
    const Lock lock;
    const Id file = create_in_memory(image, bytes(), netcdf_);
    const Id space = simple_space(output.shape);
    const Id type = type_for(output.number);
    if (netcdf_) prepare_netcdf(file, type, output.number);
    const Id dataset = create_dataset(file, output.name, space, type, netcdf_);
    write_attributes(*dataset, attributes());
    write_scales(file, dataset, output, netcdf_);
    must(H5Fflush(*file, H5F_SCOPE_LOCAL));

    // The first write allocates all the values. Coming last, it puts them after the metadata.
    const std::array<hsize_t, max_rank> origin{};
    const std::complex<double> zero;
    must(H5Sselect_elements(*space, H5S_SELECT_SET, 1, origin.data()));
    must(H5Dwrite(*dataset, *type, *simple_space({1}), *space, H5P_DEFAULT, &zero));
    return static_cast<Index>(H5Dget_offset(*dataset));
  }

  bool netcdf_;
};

/// bigfft gives netCDF a map's place as coordinates along its axes, and its projection as a code.
void check_georeference_is_kept(const OutputDescription& output) {
  const Metadata& metadata = output.metadata;
  if (!metadata.geo || (metadata.geo->tie_points.empty() && metadata.geo->transformation.empty())) return;
  const bool has_place = std::ranges::all_of(
      metadata.axes, [](const Axis& axis) { return axis.step || (axis.name != "x" && axis.name != "y"); });
  const bool has_projection = metadata.geo->key(2048) != 0 || metadata.geo->key(3072) != 0;
  if (has_place && (!has_projection || !metadata.grid_mapping.empty())) return;
  throw InvalidArgument(fmt::format(
      "cannot write {} as netCDF without losing its place on the map, as {}; end the name in .tif, or "
      "reproject the input with gdalwarp",
      output.path.string(),
      has_place ? "the input's projection has no EPSG code"
                : "the input's grid is rotated or placed by control points"));
}

}  // namespace

std::unique_ptr<OutputArray> describe_output(OutputDescription output,
                                             std::vector<std::string>& /*warnings*/) {
  return std::make_unique<Hdf5Output>(std::move(output), false);
}

std::unique_ptr<OutputArray> describe_netcdf_output(OutputDescription output,
                                                    std::vector<std::string>& /*warnings*/) {
  if (!output.spectrum) check_georeference_is_kept(output);
  return std::make_unique<Hdf5Output>(std::move(output), true);
}

}  // namespace bigfft::detail::formats::hdf5
