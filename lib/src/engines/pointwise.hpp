#pragma once

#include "geometry/view.hpp"
#include "schedule/steps.hpp"

namespace bigfft::detail {

/// The strides with which a kernel's spectrum lines up with the data's: 0 along the batch axes.
inline Shape broadcast_strides(const View& kernel) {
  Shape strides = kernel.strides;
  for (std::size_t axis = 0; axis < strides.size(); ++axis) {
    if (kernel.box.extent(axis) == 1) strides[axis] = 0;
  }
  return strides;
}

inline SpectralTile spectral_tile(const View& spectrum, void* stream) {
  SpectralTile tile{spectrum.data, spectrum.type, spectrum.box, spectrum.strides, stream};
  for (Index& stride : tile.strides) stride /= size_of(spectrum.type);
  return tile;
}

}  // namespace bigfft::detail
