#pragma once

#include <string>

// Only in a build with CUDA. It needs no GPU and no driver.
namespace bigfft::detail::expr {

/// Machine code for a GPU of this compute capability (90 for 9.0), or PTX if the compiler does not know that
/// one. Throws Error.
std::string compile_with_nvrtc(const std::string& source, int capability);

/// The same from the caches in memory and on disk, where they have it. It lasts as long as the process.
const std::string& compiled(const std::string& source, int capability);

}  // namespace bigfft::detail::expr
