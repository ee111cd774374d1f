#pragma once

#include <span>

#include "files/request.hpp"

namespace bigfft::detail {

/// The bytes of a PNG with the central slices of a request's result. Reads in boxes that fit in `buffer`.
std::string render_preview(const Request& request, Source& output, std::span<std::byte> buffer);

}  // namespace bigfft::detail
