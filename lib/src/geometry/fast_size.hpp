#pragma once

#include <bigfft/types.hpp>

// Fast lengths have no prime factor over 7: both engines transform them without Bluestein's algorithm.
namespace bigfft::detail {

Index fast_size_above(Index length);
Index fast_size_below(Index length);
inline bool is_fast_size(Index length) { return fast_size_above(length) == length; }

}  // namespace bigfft::detail
