#pragma once

#include <string_view>

#include "formats/metadata.hpp"

namespace bigfft::detail::formats {

/// A part of an array, as NumPy's indexing gives it.
struct Selection {
  Box box{};
  std::vector<int> kept_axes{};  ///< Those that no integer has removed.

  Shape shape() const;
  /// With the origins moved.
  Metadata applied_to(Metadata metadata) const;
};

/// Reads integers, slices with step 1 and "...", as in "2,:,100:612". Empty text selects everything. Throws
/// InvalidArgument, also if nothing or a single number is left.
Selection parse_selection(std::string_view text, const Shape& shape);

}  // namespace bigfft::detail::formats
