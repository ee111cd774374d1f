#pragma once

#include <filesystem>

#include <bigfft/types.hpp>

namespace bigfft::detail {

/// Whether the folder's files take memory: it is on tmpfs or ramfs.
bool is_in_memory(const std::filesystem::path& folder);
bool on_one_disk(const std::filesystem::path& a, const std::filesystem::path& b);

/// Throws IoError, with the bytes needed, if `folder` lacks room or `largest_file` passes the size limit.
void check_room(const std::filesystem::path& folder, Index bytes, Index largest_file);
/// Throws IoError if the disk of `folder` cannot take that many more files.
void check_inodes(const std::filesystem::path& folder, Index files);

/// What is left of a default host budget when files take `bytes` of the `available` memory. Files that can
/// never fit leave it whole, for `check_room` to refuse them.
Index budget_beside_files(Index budget, Index bytes, Index available);

}  // namespace bigfft::detail
