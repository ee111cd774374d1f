#include "geometry/fast_size.hpp"

#include <algorithm>

namespace bigfft::detail {
namespace {

/// Calls `body` with every fast length up to `limit`.
template <class Body>
void for_each_fast_size(Index limit, Body body) {
  for (Index a = 1; a <= limit; a *= 7) {
    for (Index b = a; b <= limit; b *= 5) {
      for (Index c = b; c <= limit; c *= 3) {
        for (Index d = c; d <= limit; d *= 2) body(d);
      }
    }
  }
}

}  // namespace

Index fast_size_above(Index length) {
  Index best = 2 * length;
  for_each_fast_size(best, [&](Index size) { best = size >= length ? std::min(best, size) : best; });
  return best;
}

Index fast_size_below(Index length) {
  Index best = 1;
  for_each_fast_size(length, [&](Index size) { best = std::max(best, size); });
  return best;
}

}  // namespace bigfft::detail
