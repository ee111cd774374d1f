#include "formats/hdf5/dataset.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "formats/bytes.hpp"
#include "formats/hdf5/attributes.hpp"

namespace bigfft::detail::formats::hdf5 {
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

}  // namespace

std::string Dataset::label() const { return fmt::format("{} in {}", name, file.string()); }

std::string Dataset::type_name() const {
  const Lock lock;
  return hdf5::type_name(*Id(must(H5Dget_type(*id))));
}

Attributes Dataset::attributes() const {
  const Lock lock;
  std::optional<Attributes> found = read_attributes(*id);
  if (!found) refuse_as_damaged("its attributes: " + last_error());
  return *std::move(found);
}

void Dataset::refuse_as_damaged(const std::string& reason) const {
  // A read that the system failed may work next time, so it must not cost a run its checkpoint.
  if (reason.starts_with("file read failed")) {
    constexpr std::string_view key = "error message = '";
    const std::size_t found = reason.find(key);
    const std::string cause = found == std::string::npos ? reason : reason.substr(found + key.size());
    throw IoError(fmt::format("cannot read {}: {}", label(), cause.substr(0, cause.find('\''))));
  }
  refuse_damaged(label(), reason);
}

bool is_from_newer_library(const std::string& reason) { return mentions(reason, "bad version number"); }

Id open_file(const std::filesystem::path& path) {
  read_bytes(path, 0, 0);  // For the system's reason, and so that HDF5 never waits on a pipe.
  const Lock lock;
  Id file(H5Fopen(path.c_str(), H5F_ACC_RDONLY, H5P_DEFAULT));
  if (file) return file;
  const std::string reason = last_error();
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
  dataset.format = stored_type(*Id(must(H5Dget_type(*dataset.id))));
  dataset.files = std::move(trail.files);
  dataset.files.push_back(
      name_from([&](char* text, std::size_t size) { return H5Fget_name(*dataset.id, text, size); }));
  return dataset;
}

}  // namespace bigfft::detail::formats::hdf5
