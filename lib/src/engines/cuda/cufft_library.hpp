#pragma once

#include <string>

namespace bigfft::detail {

/// Loads cuFFT if it has not been loaded. Returns why that fails, or nothing.
const std::string& why_no_cufft();

}  // namespace bigfft::detail
