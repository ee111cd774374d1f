#pragma once

#include "geometry/view.hpp"

namespace bigfft::detail {

/// `bypass` is for a destination that will not be read while it could still be in the CPU's caches.
enum class Cache { keep, bypass };

/// Copies between host views of the same shape and precision. Real values widen to complex ones, and integers
/// to any that are not. Real values are rounded and clipped to integers, whose `misfits` count them.
void copy(const View& from, const View& to, Cache cache = Cache::keep);

}  // namespace bigfft::detail
