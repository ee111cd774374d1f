#include "formats/format.hpp"

#include <fmt/format.h>

#include <bigfft/errors.hpp>

#include "formats/bytes.hpp"

namespace bigfft::detail::formats {
namespace {

constexpr std::array known_formats{&hdf5_format};

}  // namespace

const Format& format_of(const std::filesystem::path& input) {
  std::error_code ignored;
  const bool is_folder = std::filesystem::is_directory(input, ignored);
  const std::string start = is_folder ? "" : read_bytes(input, 0, KiB);
  for (const Format* format : known_formats) {
    if (format->recognises(input, start)) return *format;
  }
  if (is_folder) throw InvalidArgument(fmt::format("{} is not a regular file", input.string()));
  throw InvalidArgument(fmt::format("{} is not an HDF5 file", input.string()));
}

}  // namespace bigfft::detail::formats
