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
  Shape second_strides{};  ///< Of the second input of a correlation or of a paired spectrum.
};

/// How an input is extended: with zeros, with period n, or mirrored with period 2n.
enum class Boundary { zero, wrap, reflect };

/// A Gaussian, or a low-pass, a high-pass or both (a band). A cut-off above every frequency of the grid is
/// refused.
struct Filter {
  std::optional<double> gaussian{};  ///< Sigma: multiplies by exp(-2 pi^2 sigma^2 f^2).
  std::optional<double> lowpass{};   ///< Keeps |f| <= lowpass.
  std::optional<double> highpass{};  ///< Keeps |f| > highpass.
  /// In place of `gaussian`: one sigma, or one for each of the field's `axes`, in their order.
  std::vector<double> sigmas{};
  /// Above 0, Butterworth edges: a low-pass is 1 / (1 + (f / lowpass)^(2 order)), a high-pass 1 minus that.
  int order = 0;
  /// `wrap` or `reflect`. Default: `wrap`, or `reflect` for a file that is a picture.
  std::optional<Boundary> boundary{};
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

/// Richardson-Lucy, for a real field: u *= C'(input / C(u)) / C'(1) from a flat start, where C convolves with
/// the PSF scaled to sum 1, and C' is its transpose. `zero` leaves out C'(1). Signed data is refused.
struct Deconvolution {
  static constexpr Index max_iterations = 1'000'000;

  /// Of the field's type; dense, in C order, in host memory. The plan copies it. At most 2^27 values.
  Input psf = nullptr;
  Shape psf_shape{};  ///< As a `kernel_shape`.
  Index iterations = 0;
  Boundary boundary = Boundary::reflect;
  bool psf_as_is = false;  ///< Leaves the PSF's pedestal on, and its peak where it is.
};

/// Along each axis whose length changes: `scipy.signal.resample` or, with `reflect`, the cosine series
/// through the cells' centres, over the same extent.
struct Resampling {
  Shape shape{};  ///< Of the result.
  /// `wrap` or `reflect`. Default: `wrap`, or `reflect` for a file that is a picture.
  std::optional<Boundary> boundary{};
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

/// Forward transforms, products and inverse transforms, fused.
using Operation = std::variant<Filter, Poisson, Convolution, Operator, Deconvolution, Resampling>;

/// Periodic: ifftn(fftn(first) conj(fftn(second))).
struct Correlation {
  bool phase = false;  ///< Divides each mode by its magnitude, and leaves a 0 as it is.
};

/// The highest value of a correlation, over all batches; the largest in magnitude if it is complex.
struct Peak {
  /// Its signed index along each transformed axis, ascending. Rolling the second input by it lines that up
  /// with the first.
  Shape shift{};
  double height = 0;
  /// False if another value is as high to rounding, as when the inputs' means dwarf their features.
  bool distinct = true;
};

/// `hann` is SciPy's periodic window along each transformed axis, scaled so that its mean square is 1.
enum class Window { none, hann };

/// Asks for a power spectrum in shells 0 to `bins`, of width Nyquist / `bins`.
struct Shells {
  Index bins = 0;  ///< 0: half the shortest transformed axis.
  Window window = Window::none;
  std::optional<double> max_frequency{};  ///< Takes the place of Nyquist.
  bool paired = false;                    ///< An execution takes a second field Y, and compares the two.
};

/// One value for each shell.
struct PowerSpectrum {
  std::vector<double> frequency{};
  std::vector<double> power{};  ///< total / modes, or 0.
  std::vector<double> total{};  ///< The sum of |X / n|^2 over the shell's modes and all batches.
  std::vector<Index> modes{};   ///< Of one batch's full spectrum.
  // These are empty unless the spectrum is paired.
  std::vector<double> total_with{};  ///< The `total` of Y.
  std::vector<double> cross{};       ///< The sum of Re X conj(Y), scaled as `total`.
  std::vector<double>
      correlation{};  ///< cross / sqrt(total total_with), or 0: the Fourier shell correlation.
};

}  // namespace bigfft
