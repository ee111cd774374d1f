#pragma once

#include <bigfft/types.hpp>

namespace bigfft {

/// An array on a regular grid. Frequencies f are in cycles per unit length, as `numpy.fft.fftfreq`.
struct Field {
  Shape shape{};
  Type type = Type::float32;
  /// One to three axes; negative counts from the end; empty means all. The others are batches.
  std::vector<int> axes{};
  /// The grid step: one value, or one for each of `axes`, in their order. Empty means 1.
  std::vector<double> spacing{};
  /// In elements of each array. Empty means dense, in C order.
  Shape input_strides{};
  Shape output_strides{};
  /// For an `Operator`: no tile is cut along these. It may be along any other, a vector's components too.
  std::vector<int> whole_axes{};
  bool on_device = false;  ///< As in a `Problem`. A kernel may then be in device memory too.
  Shape second_strides{};  ///< Of the second input of a correlation or of a paired spectrum.
};

/// How an input is extended: with zeros, with period n, or mirrored with period 2n.
enum class Boundary { zero, wrap, reflect };

/// Part of the unnormalised forward transform. For a real field it is part of the half spectrum, halved
/// along the last of `Field::axes`.
struct SpectralTile {
  void* data = nullptr;  ///< The element at `box.begin`; device memory on the CUDA back end.
  Type type = Type::complex64;
  Box box{};        ///< Indices in the whole spectrum, in `fftfreq` order.
  Shape strides{};  ///< In elements; in no particular order, and not always dense.
  /// On the CUDA back end, the `cudaStream_t` on which to queue the work. Null on the CPU.
  void* stream = nullptr;
};

/// Changes each tile of the spectrum in place. The library's threads call it, on the CPU several at once.
using Operator = std::function<void(const SpectralTile&)>;

}  // namespace bigfft
