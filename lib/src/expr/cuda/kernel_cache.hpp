#pragma once

#include <filesystem>
#include <functional>
#include <string>

namespace bigfft::detail::expr {

/// `bigfft` in the user's cache folder; empty if the environment names none.
std::filesystem::path kernel_cache_folder();

/// What `make` gives for this key, from the folder if it is there and whole. Otherwise it is made, and kept
/// if it can be. Any number of processes may share the folder.
std::string cached_on_disk(const std::filesystem::path& folder, const std::string& key,
                           const std::function<std::string()>& make);

}  // namespace bigfft::detail::expr
