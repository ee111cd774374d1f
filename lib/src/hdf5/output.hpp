#pragma once

#include <filesystem>

#include <bigfft/types.hpp>

namespace bigfft::detail {

/// What a spectrum's attributes record, so that it can be inverted.
struct SpectrumAttributes {
  Shape field_shape{};      ///< Of the array that was transformed, after any resizing.
  std::vector<int> axes{};  ///< Ascending.
  bool half = false;        ///< The field was real, and the last of `axes` is halved.
  bool shifted = false;
  Norm norm = Norm::backward;
};

/// Throws InvalidArgument unless `dataset` can name the dataset of a new file.
void check_dataset_name(const std::string& dataset);

/// Makes `path` an HDF5 file with one contiguous dataset, whose values are left for the caller to write.
/// Returns their offset, a multiple of 4096. The same arguments give the same bytes. Throws IoError.
Index create_dataset_file(const std::filesystem::path& path, const std::string& dataset, const Shape& shape,
                          Type type, const std::optional<SpectrumAttributes>& spectrum = {});

}  // namespace bigfft::detail
