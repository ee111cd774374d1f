#pragma once

#include "hdf5/dataset.hpp"

namespace bigfft::detail::hdf5 {

/// Which dataset of a file the user means.
struct DatasetQuery {
  std::filesystem::path file{};
  std::string name{};  ///< Empty to search the file.
  const char* option = "--dataset";
  /// Decides between several arrays. Null if there is nothing to decide by.
  std::function<bool(const Shape&)> fits{};
};

/// Opens the named dataset, or else the file's only numeric array, its only one with two axes longer than 1,
/// or the only one that fits. The result is numeric and has a valid shape. Throws InvalidArgument, which
/// lists the candidates.
Dataset find_dataset(const DatasetQuery& query, std::vector<std::string>& warnings);

}  // namespace bigfft::detail::hdf5
