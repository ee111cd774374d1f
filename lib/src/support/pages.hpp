#pragma once

#include <cstddef>

// Asks the kernel what would otherwise end in a fault. Neither call changes the memory.
namespace bigfft::detail {

bool is_readable(const std::byte* address);
bool is_writable(const std::byte* address);

}  // namespace bigfft::detail
