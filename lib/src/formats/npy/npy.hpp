#pragma once

#include "formats/format.hpp"

// NumPy's file of one array.
namespace bigfft::detail::formats::npy {

constexpr std::string_view magic = "\x93NUMPY";
/// NumPy allows no other keys in a header, so bigfft's attributes follow as JSON in this comment.
constexpr std::string_view attributes_comment = "# bigfft: ";

bool recognises(const std::filesystem::path& path, std::string_view start);
std::unique_ptr<ArrayFile> open(const std::filesystem::path& path);
std::unique_ptr<OutputArray> describe_output(OutputDescription output, std::vector<std::string>& warnings);

}  // namespace bigfft::detail::formats::npy
