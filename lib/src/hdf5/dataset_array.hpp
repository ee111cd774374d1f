#pragma once

#include "files/input_array.hpp"
#include "hdf5/dataset.hpp"

namespace bigfft::detail::hdf5 {

/// How a job reads a dataset.
struct Reading {
  /// The dataset's own shape but for axes of length 1, or any shape of the same size for a flat dataset.
  Shape shape{};
  Type type = Type::float32;  ///< Complex if the dataset is.
  std::optional<double> missing{};
  bool is_kernel = false;
  /// For a plan, a file may claim any size.
  bool only_planning = false;
};

/// Checks everything about a numeric dataset but its values. Throws InvalidArgument.
std::unique_ptr<InputArray> make_input_array(Dataset dataset, const Reading& reading);

}  // namespace bigfft::detail::hdf5
