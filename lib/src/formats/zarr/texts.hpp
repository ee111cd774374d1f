#pragma once

#include "formats/zarr/node.hpp"

// Coordinates that are text.
namespace bigfft::detail::formats::zarr {

/// Empty unless the array is a short list of texts, and can be read.
std::vector<std::string> read_texts(const Node& node);

/// As `varying_texts` has them.
std::string chunk_of_texts(const std::vector<std::string>& texts);

}  // namespace bigfft::detail::formats::zarr
