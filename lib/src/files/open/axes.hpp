#pragma once

#include <bigfft/types.hpp>

namespace bigfft::detail {

/// The options that decide which axes are transformed, and at what lengths.
struct AxisOptions {
  Shape dims{};
  std::vector<int> axes{};
  bool resize = false;
  /// The array is a half spectrum, and `dims` is the shape of its real field.
  bool half = false;
  std::size_t after_halved = 0;  ///< The transformed axes that follow the halved one.
  /// The axes to take where the options name none. Empty means all that are longer than 1.
  std::vector<int> defaults{};
};

struct AxisChoice {
  Shape shape{};            ///< Of the array, with `dims` applied if it is flat.
  std::vector<int> axes{};  ///< Ascending.
  Shape lengths{};          ///< Of the transform along each of `axes`.
};

/// Applies the options to an array of `shape`, which messages call `label`. Throws InvalidArgument.
AxisChoice choose_axes(const Shape& shape, const AxisOptions& options, const std::string& label);

/// Whether `options.dims` describes an array of `shape`, in one way or more.
bool fits_dims(const Shape& shape, const AxisOptions& options);

/// The shape of an array that is just what `options.dims` describes.
Shape stored_dims(const AxisOptions& options);

}  // namespace bigfft::detail
