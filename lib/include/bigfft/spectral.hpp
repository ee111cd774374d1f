#pragma once

#include <variant>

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
};

/// Periodic filter: a Gaussian, or a low-pass, a high-pass or both (a band).
struct Filter {
  std::optional<double> gaussian{};  ///< Sigma: multiplies by exp(-2 pi^2 sigma^2 f^2).
  std::optional<double> lowpass{};   ///< Keeps |f| <= lowpass.
  std::optional<double> highpass{};  ///< Keeps |f| > highpass.
};

/// What holds at the two ends of an axis, the low one first. A wall lies half a cell beyond the last sample,
/// and has u = 0 (Dirichlet) or no slope (Neumann). `free` is for all of three axes or none: the input is
/// zero outside its box, and u tends to 0 far away.
enum class Ends { periodic, neumann, dirichlet, dirichlet_neumann, neumann_dirichlet, free };
/// The exact Laplacian, or second differences.
enum class Stencil { spectral, fd2 };

/// Solves (laplacian - screening^2) u = input. Where that leaves a constant open, the means of the input and
/// of u are taken as 0.
struct Poisson {
  /// One for all axes, or one for each, in their order. Empty means periodic.
  std::vector<Ends> boundary{};
  Stencil stencil = Stencil::spectral;
  double screening = 0;
};

/// How a convolution extends its input: with zeros, with period n, or mirrored with period 2n.
enum class Boundary { zero, wrap, reflect };

/// Centred like `scipy.signal.fftconvolve(mode="same")`. The result is complex if either array is.
struct Convolution {
  /// Dense, in C order, in host memory. Read by every execution, so it must outlive the plan.
  Input kernel = nullptr;
  /// One length for each transformed axis, ascending, or for each axis of the field with 1 on its batches.
  Shape kernel_shape{};
  /// Of the field's precision. Default: the pointer's type or, if that is `void`, the field's.
  std::optional<Type> kernel_type{};
  Boundary boundary = Boundary::zero;
  /// The kernel will not change: the plan transforms it once, when it is made, and never reads it again.
  bool keep_kernel = false;
};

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

/// A forward transform, a product and the inverse transform, fused.
using Operation = std::variant<Filter, Poisson, Convolution, Operator>;

/// Asks for a power spectrum in shells 0 to `bins`, of width Nyquist / `bins`.
struct Shells {
  Index bins = 0;  ///< 0: half the shortest transformed axis.
};

/// One value for each shell.
struct PowerSpectrum {
  std::vector<double> frequency{};
  std::vector<double> power{};  ///< total / modes, or 0.
  std::vector<double> total{};  ///< The sum of |X / n|^2 over the shell's modes and all batches.
  std::vector<Index> modes{};   ///< Of one batch's full spectrum.
};

}  // namespace bigfft
