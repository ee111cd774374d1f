#include <algorithm>
#include <array>
#include <bigfft/errors.hpp>

#include "formats/tiff/tiff.hpp"
#include "support/text.hpp"

// What a build without libtiff has too.
namespace bigfft::detail::formats::tiff {

bool is_slice(const std::filesystem::path& path) {
  const std::string extension = lower_case(path.extension());
  return (extension == ".tif" || extension == ".tiff") && !path.filename().string().starts_with('.');
}

bool is_pattern(const std::filesystem::path& path) {
  std::error_code ignored;
  return path.string().find_first_of("*?[") != std::string::npos &&
         !std::filesystem::exists(std::filesystem::symlink_status(path, ignored));
}

std::filesystem::path folder_of_pattern(std::filesystem::path pattern) {
  std::error_code ignored;
  while (pattern.has_relative_path() && !std::filesystem::is_directory(pattern, ignored))
    pattern = pattern.parent_path();
  return pattern.empty() ? "." : pattern;
}

bool recognises(const std::filesystem::path& path, std::string_view start) {
  using namespace std::string_view_literals;
  if (is_pattern(path)) return true;
  if (!std::filesystem::is_directory(path))
    return std::ranges::count(std::array{"II*\0"sv, "MM\0*"sv, "II+\0"sv, "MM\0+"sv}, start.substr(0, 4)) !=
           0;
  return std::ranges::any_of(std::filesystem::directory_iterator(path), is_slice);
}

#ifndef BIGFFT_WITH_TIFF
std::unique_ptr<ArrayFile> open(const std::filesystem::path& path) {
  throw InvalidArgument(
      path.string() +
      " is TIFF, which this bigfft was built without; install libtiff-dev (4.5 or later) and libpugixml-dev, "
      "and build again");
}
#endif

}  // namespace bigfft::detail::formats::tiff
