#pragma once

#include <filesystem>
#include <string>

// The names of the files that a run keeps beside an output.
namespace bigfft::detail {

std::filesystem::path folder_of(const std::filesystem::path& file);
/// The file that a write to `path` reaches. It need not exist. Throws InvalidArgument for a loop of links.
std::filesystem::path link_target(std::filesystem::path path);
/// Absolute, and with the links in it followed.
std::filesystem::path resolved(const std::filesystem::path& path);
/// Also if they are equal.
bool lies_in(const std::filesystem::path& inner, const std::filesystem::path& outer);
/// Whether anything has the name, even a link that leads nowhere.
bool is_taken(const std::filesystem::path& path);

/// Tells a file or a folder from any other that has had its name, and stays the same when it is renamed. It
/// is never taken from a network file system's cache. Empty if there is none.
std::string identity_of(const std::filesystem::path& path);

constexpr std::string_view own_suffix = ".bigfft-";

std::filesystem::path partial_path(const std::filesystem::path& output);
std::filesystem::path checkpoint_path(const std::filesystem::path& output);
std::filesystem::path marker_path(const std::filesystem::path& output);
std::filesystem::path journal_path(const std::filesystem::path& output);
std::filesystem::path folders_path(const std::filesystem::path& output);
/// Holds an output that is a folder or repacked. Each run has its own, so one that has lost its files cannot
/// write among another's.
std::filesystem::path folder_path(const std::filesystem::path& output, std::uint64_t run);

}  // namespace bigfft::detail
