#pragma once

#include <complex>
#include <filesystem>

#include "hdf5/number_format.hpp"

// Every function here takes the Lock, and throws InvalidArgument that names the file.
namespace bigfft::detail::hdf5 {

/// An open dataset of any shape and type.
struct Dataset {
  std::filesystem::path file{};  ///< As the user named it.
  std::string name{};
  Id id{};
  Shape shape{};  ///< Empty for a scalar.
  std::optional<NumberFormat> format{};
  /// The files that external links lead through, then the one that holds the dataset.
  std::vector<std::string> files{};

  /// "/data in volume.h5"
  std::string label() const;
  std::string type_name() const;
  [[noreturn]] void refuse_as_damaged(const std::string& reason) const;
};

/// Whether `last_error` says that an object has a format that this HDF5 does not know.
bool is_from_newer_library(const std::string& reason);

Id open_file(const std::filesystem::path& path);
/// `file` is open, and `path` is its name.
Dataset open_dataset(const Id& file, const std::filesystem::path& path, const std::string& name);

bool has_attribute(const Dataset& dataset, const char* name);
/// Empty if the attribute is absent or is not real numbers.
std::vector<long double> number_attribute(const Dataset& dataset, const char* name);
/// Nothing unless the attribute is one real or complex number.
std::optional<std::complex<long double>> complex_attribute(const Dataset& dataset, const char* name);
/// The first word of the attribute. Empty if it is absent or is not one string.
std::string text_attribute(const Dataset& dataset, const char* name);

}  // namespace bigfft::detail::hdf5
