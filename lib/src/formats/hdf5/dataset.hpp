#pragma once

#include <filesystem>

#include "formats/attributes.hpp"
#include "formats/hdf5/stored_type.hpp"

// Every function here takes the Lock, and throws InvalidArgument that names the file.
namespace bigfft::detail::formats::hdf5 {

/// An open dataset of any shape and type.
struct Dataset {
  std::filesystem::path file{};  ///< As the user named it.
  std::string name{};
  Id id{};
  Shape shape{};  ///< Empty for a scalar.
  std::optional<StoredType> format{};
  /// The files that external links lead through, then the one that holds the dataset.
  std::vector<std::string> files{};

  /// "/data in volume.h5"
  std::string label() const;
  std::string type_name() const;
  Attributes attributes() const;
  [[noreturn]] void refuse_as_damaged(const std::string& reason) const;
};

/// Whether `last_error` says that an object has a format that this HDF5 does not know.
bool is_from_newer_library(const std::string& reason);

Id open_file(const std::filesystem::path& path);
/// `file` is open, or is an object in it, and `path` is its name.
Dataset open_dataset(const Id& file, const std::filesystem::path& path, const std::string& name);

}  // namespace bigfft::detail::formats::hdf5
