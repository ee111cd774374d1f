#pragma once

#include <optional>

#include <bigfft/types.hpp>

namespace bigfft::detail {

/// The PSF of a widefield microscope without aberrations. Lengths are in micrometres.
struct Optics {
  static constexpr const char* operation_name = "psf";

  double aperture = 0;
  std::vector<double> wavelengths{};  ///< One, or one for each channel.
  double index = 0;

  // The files give the rest.
  Shape shape{};
  std::vector<double> steps{};  ///< For each axis but the channels'.
  std::optional<int> depth_axis{};
  std::optional<int> channel_axis{};
  bool fits_image = false;  ///< `shape` is an image's, and the PSF takes only as much of it as it needs.
};

}  // namespace bigfft::detail
