#pragma once

#include <filesystem>

#include "support/separable.hpp"

// The HDF5 files of the file cases. Each holds one three-dimensional dataset, /data.
namespace bigfft::bench {

enum class Storage { contiguous_float32, gzip_uint16 };

void write_volume(const std::filesystem::path& path, const test::Separable& volume, Storage storage);
/// The largest relative L2 error of the known planes of a complex result.
double spectrum_error(const std::filesystem::path& path, const test::Separable& expected);
/// Makes the next read of the file come from the disk.
void evict_from_page_cache(const std::filesystem::path& path);

}  // namespace bigfft::bench
