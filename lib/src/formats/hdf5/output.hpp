#pragma once

#include <filesystem>

#include "formats/spectrum_attributes.hpp"

namespace bigfft::detail {

/// Throws InvalidArgument unless `dataset` can name the dataset of a new file.
void check_dataset_name(const std::string& dataset);

/// Makes `path` an HDF5 file with one contiguous dataset, whose values are left for the caller to write.
/// Returns their offset, a multiple of 4096. The same arguments give the same bytes. Throws IoError.
Index create_dataset_file(const std::filesystem::path& path, const std::string& dataset, const Shape& shape,
                          Type type, const std::optional<formats::SpectrumAttributes>& spectrum = {});

}  // namespace bigfft::detail
