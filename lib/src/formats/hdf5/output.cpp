#include "formats/hdf5/output.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "formats/hdf5/attributes.hpp"
#include "geometry/box.hpp"
#include "stores/file.hpp"

namespace bigfft::detail {
namespace {

namespace hdf5 = formats::hdf5;
using formats::SpectrumAttributes;
using hdf5::Id;
using hdf5::must;

constexpr Index data_alignment = 4 * KiB;
constexpr std::size_t longest_dataset_name = 1024;

using Image = std::vector<std::byte>;

/// A file that exists only in `image`, which outlasts it. HDF5 cannot close a file after a failed write, and
/// then crashes at exit, so it never gets to write to a disk.
Id create_in_memory(Image& image, Index data_bytes) {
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
  return Id(must(H5Fcreate("/", H5F_ACC_TRUNC, H5P_DEFAULT, *access)));
}

Id stored_type(Type type) {
  const hid_t part = is_double(type) ? H5T_NATIVE_DOUBLE : H5T_NATIVE_FLOAT;
  if (!is_complex(type)) return Id(must(H5Tcopy(part)));
  Id pair(must(H5Tcreate(H5T_COMPOUND, size_of(type))));
  must(H5Tinsert(*pair, "r", 0, part));
  must(H5Tinsert(*pair, "i", size_of(type) / 2, part));
  return pair;
}

Id create_dataset(const Id& file, const std::string& name, const Id& space, const Id& type) {
  const Id link(must(H5Pcreate(H5P_LINK_CREATE)));
  must(H5Pset_create_intermediate_group(*link, 1));
  const Id creation(must(H5Pcreate(H5P_DATASET_CREATE)));
  must(H5Pset_fill_time(*creation, H5D_FILL_TIME_NEVER));
  must(H5Pset_obj_track_times(*creation, false));
  return Id(must(H5Dcreate2(*file, name.c_str(), *type, *space, *link, *creation, H5P_DEFAULT)));
}

/// All of the file that comes before the values.
Image make_header(const std::string& name, const Shape& shape, Type type,
                  const std::optional<SpectrumAttributes>& spectrum) {
  Image image;
  haddr_t offset = 0;
  {
    const hdf5::Lock lock;
    const Id file = create_in_memory(image, product(shape) * size_of(type));
    const Id space = hdf5::simple_space(shape);
    const Id element = stored_type(type);
    const Id dataset = create_dataset(file, name, space, element);
    hdf5::write_attributes(*dataset, formats::output_attributes(spectrum));

    // The first write allocates all the values. Coming last, it puts them after the metadata.
    const std::array<hsize_t, max_rank> origin{};
    const std::complex<double> zero;
    must(H5Sselect_elements(*space, H5S_SELECT_SET, 1, origin.data()));
    must(H5Dwrite(*dataset, *element, *hdf5::simple_space({1}), *space, H5P_DEFAULT, &zero));
    offset = H5Dget_offset(*dataset);
  }
  image.resize(offset);
  return image;
}

}  // namespace

void check_dataset_name(const std::string& dataset) {
  const auto refuse = [&](const std::string& fault) {
    throw InvalidArgument(fmt::format(
        "--out-dataset '{:.80}' {}; give a path such as /data or /scan/spectrum", dataset, fault));
  };
  if (dataset.empty() || dataset.back() == '/') refuse("does not end in a name");
  if (dataset.size() > longest_dataset_name)
    refuse(fmt::format("is over {} bytes long", longest_dataset_name));
  if (dataset.find('\0') != std::string::npos) refuse("holds a null character");
  for (const auto& part : std::filesystem::path(dataset)) {
    if (part == "." || part == "..") refuse("has '.' or '..' as a name");
  }
}

Index create_dataset_file(const std::filesystem::path& path, const std::string& dataset, const Shape& shape,
                          Type type, const std::optional<SpectrumAttributes>& spectrum) {
  check_dataset_name(dataset);
  check_shape(shape);
  const Image header = make_header(dataset, shape, type, spectrum);
  const File file(path, File::Mode::create);
  file.truncate(0);
  file.write(0, header);
  file.truncate(std::ssize(header) + product(shape) * size_of(type));
  return std::ssize(header);
}

}  // namespace bigfft::detail
