#include "hdf5/dataset.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "stores/file.hpp"

namespace bigfft::detail::hdf5 {
namespace {

bool mentions(const std::string& text, const char* words) { return text.find(words) != std::string::npos; }

std::string library_version() {
  unsigned major = 0, minor = 0, release = 0;
  H5get_libversion(&major, &minor, &release);
  return fmt::format("{}.{}.{}", major, minor, release);
}

/// The external links that HDF5 followed to open an object.
struct Trail {
  std::vector<std::string> files;  ///< That hold the links.
  std::string last_target;
};

/// For opening a dataset, while adding to `trail`.
Id dataset_access(Trail& trail) {
  const auto record = [](const char* parent, const char*, const char* target, const char*, unsigned* flags,
                         hid_t, void* data) -> herr_t {
    static_cast<Trail*>(data)->files.emplace_back(parent);
    static_cast<Trail*>(data)->last_target = target;
    *flags = H5F_ACC_RDONLY;
    return 0;
  };
  Id access(must(H5Pcreate(H5P_DATASET_ACCESS)));
  // Chunks are read once each, and every source of a virtual dataset would have a cache outside the budget.
  must(H5Pset_chunk_cache(*access, 0, 0, H5D_CHUNK_CACHE_W0_DEFAULT));
  must(H5Pset_elink_cb(*access, record, &trail));
  return access;
}

[[noreturn]] void refuse_unopened(const Dataset& dataset, const Trail& trail, const std::string& reason) {
  if (is_from_newer_library(reason)) {
    throw InvalidArgument(fmt::format(
        "{} was written by a newer library and needs HDF5 2, but this is HDF5 {} ({}); save it in an earlier "
        "format, with complex values as an {{r, i}} compound",
        dataset.label(), library_version(), reason));
  }
  if (!trail.last_target.empty()) {
    throw InvalidArgument(fmt::format("{} links to the file {}, which is missing or does not hold it ({})",
                                      dataset.label(), trail.last_target, reason));
  }
  throw InvalidArgument(fmt::format("cannot open {}: {}", dataset.label(), reason));
}

Shape shape_of(const Dataset& dataset) {
  const Id space(H5Dget_space(*dataset.id));
  std::vector<hsize_t> lengths(H5S_MAX_RANK);
  const int rank = space ? H5Sget_simple_extent_dims(*space, lengths.data(), nullptr) : -1;
  if (rank < 0) dataset.refuse_as_damaged(last_error());
  Shape shape(rank);
  for (int axis = 0; axis < rank; ++axis) {
    shape[axis] = static_cast<Index>(std::min<hsize_t>(lengths[axis], std::numeric_limits<Index>::max()));
  }
  return shape;
}

/// An attribute that exists, read under the caller's Lock.
class Attribute {
 public:
  Attribute(const Dataset& dataset, const char* name)
      : dataset_(dataset), id_(H5Aopen(*dataset.id, name, H5P_DEFAULT)) {
    if (!id_) dataset.refuse_as_damaged(fmt::format("attribute {}: {}", name, last_error()));
    type_ = Id(must(H5Aget_type(*id_)));
    count_ = must(H5Sget_simple_extent_npoints(*Id(must(H5Aget_space(*id_)))));
  }

  hid_t type() const { return *type_; }
  Index count() const { return count_; }
  void read(hid_t memory_type, void* values) const {
    if (H5Aread(*id_, memory_type, values) < 0) dataset_.refuse_as_damaged(last_error());
  }

 private:
  const Dataset& dataset_;
  Id id_;
  Id type_;
  Index count_ = 0;
};

}  // namespace

std::string Dataset::label() const { return fmt::format("{} in {}", name, file.string()); }

std::string Dataset::type_name() const {
  const Lock lock;
  return hdf5::type_name(*Id(must(H5Dget_type(*id))));
}

void Dataset::refuse_as_damaged(const std::string& reason) const {
  // A read that the system failed may work next time, so it must not cost a run its checkpoint.
  if (reason.starts_with("file read failed")) {
    constexpr std::string_view key = "error message = '";
    const std::size_t found = reason.find(key);
    const std::string cause = found == std::string::npos ? reason : reason.substr(found + key.size());
    throw IoError(fmt::format("cannot read {}: {}", label(), cause.substr(0, cause.find('\''))));
  }
  throw InvalidArgument(fmt::format(
      "cannot read {}: {}; the file is damaged or incomplete, so copy or save it again", label(), reason));
}

bool is_from_newer_library(const std::string& reason) { return mentions(reason, "bad version number"); }

Id open_file(const std::filesystem::path& path) {
  std::error_code ignored;
  if (std::filesystem::exists(path, ignored) && !std::filesystem::is_regular_file(path, ignored)) {
    throw InvalidArgument(fmt::format("{} is not a regular file; name an HDF5 file", path.string()));
  }
  try {
    const File readable(path, File::Mode::read);
  } catch (const IoError& error) {
    throw InvalidArgument(error.what());
  }
  const Lock lock;
  Id file(H5Fopen(path.c_str(), H5F_ACC_RDONLY, H5P_DEFAULT));
  if (file) return file;
  const std::string reason = last_error();
  if (mentions(reason, "signature not found")) {
    throw InvalidArgument(
        fmt::format("{} is not an HDF5 file; netCDF-4 and MATLAB -v7.3 files are, but their "
                    "earlier formats must be converted",
                    path.string()));
  }
  const char* advice = mentions(reason, "unable to lock") || mentions(reason, "open for write")
                           ? "close it in the program that is writing it or, if none is, set "
                             "HDF5_USE_FILE_LOCKING=FALSE or run h5clear -s"
                           : "the file is damaged or incomplete, so copy or save it again";
  throw InvalidArgument(fmt::format("cannot open {}: {}; {}", path.string(), reason, advice));
}

Dataset open_dataset(const Id& file, const std::filesystem::path& path, const std::string& name) {
  const Lock lock;
  Dataset dataset{.file = path, .name = name.starts_with('/') ? name : '/' + name};
  Trail trail;
  const Id access = dataset_access(trail);
  dataset.id = Id(H5Dopen2(*file, name.c_str(), *access));
  if (!dataset.id) refuse_unopened(dataset, trail, last_error());
  dataset.shape = shape_of(dataset);
  dataset.format = number_format(*Id(must(H5Dget_type(*dataset.id))));
  dataset.files = std::move(trail.files);
  dataset.files.push_back(
      name_from([&](char* text, std::size_t size) { return H5Fget_name(*dataset.id, text, size); }));
  return dataset;
}

bool has_attribute(const Dataset& dataset, const char* name) {
  const Lock lock;
  const htri_t exists = H5Aexists(*dataset.id, name);
  if (exists < 0) dataset.refuse_as_damaged("its attributes: " + last_error());
  return exists > 0;
}

std::vector<long double> number_attribute(const Dataset& dataset, const char* name) {
  const Lock lock;
  if (!has_attribute(dataset, name)) return {};
  const Attribute attribute(dataset, name);
  const auto format = number_format(attribute.type());
  if (!format || format->complex || attribute.count() == 0) return {};
  std::vector<long double> values(attribute.count());
  attribute.read(H5T_NATIVE_LDOUBLE, values.data());
  return values;
}

std::optional<std::complex<long double>> complex_attribute(const Dataset& dataset, const char* name) {
  const Lock lock;
  if (const auto values = number_attribute(dataset, name); values.size() == 1) return values[0];
  if (!has_attribute(dataset, name)) return {};
  const Attribute attribute(dataset, name);
  const auto format = number_format(attribute.type());
  if (!format || attribute.count() != 1) return {};
  std::complex<long double> value;
  attribute.read(*complex_type_like(attribute.type(), H5T_NATIVE_LDOUBLE), &value);
  return value;
}

std::string text_attribute(const Dataset& dataset, const char* name) {
  const Lock lock;
  if (!has_attribute(dataset, name)) return {};
  const Attribute attribute(dataset, name);
  if (H5Tget_class(attribute.type()) != H5T_STRING || attribute.count() != 1) return {};
  std::string text;
  if (H5Tis_variable_str(attribute.type()) > 0) {
    char* allocated = nullptr;
    attribute.read(attribute.type(), &allocated);
    if (allocated != nullptr) text = allocated;
    H5free_memory(allocated);
  } else {
    text.resize(H5Tget_size(attribute.type()));
    attribute.read(attribute.type(), text.data());
  }
  return text.substr(0, text.find_first_of(std::string_view(" \0", 2)));
}

}  // namespace bigfft::detail::hdf5
