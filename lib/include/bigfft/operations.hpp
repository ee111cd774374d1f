#pragma once

#include <bigfft/field.hpp>

// The settings of each operation as a struct, and its results. Each struct converts to an `Operation`.
namespace bigfft {

/// One number for all axes, or one for each.
struct PerAxis : std::vector<double> {
  PerAxis() = default;
  PerAxis(double for_all) : std::vector<double>{for_all} {}
  PerAxis(std::initializer_list<double> for_each) : std::vector<double>(for_each) {}
  PerAxis(std::vector<double> for_each) : std::vector<double>(std::move(for_each)) {}
};

/// What becomes of cells that are NaN or marked as missing. `mean` gives them the mean of their batch's valid
/// cells. With `skip` they do not count, and are NaN in the result.
enum class Holes { refuse, mean, skip };

/// A Gaussian, or a low-pass, a high-pass or both (a band). A cut-off above every frequency of the grid is
/// refused.
struct Filter {
  static constexpr const char* operation_name = "filter";

  /// Sigma, in the order of the field's `axes`: multiplies by exp(-2 pi^2 sigma^2 f^2).
  PerAxis gaussian{};
  std::optional<double> lowpass{};   ///< Keeps |f| <= lowpass.
  std::optional<double> highpass{};  ///< Keeps |f| > highpass.
  /// Above 0, Butterworth edges: a low-pass is 1 / (1 + (f / lowpass)^(2 order)), a high-pass 1 minus that.
  int order = 0;
  /// `wrap` or `reflect`. Default: `wrap`, or `reflect` for a file that is a picture.
  std::optional<Boundary> boundary{};
  /// For a file: the unit of `gaussian`, or that in which the cut-offs count cycles, such as "um". The filter
  /// then uses the file's spacing.
  std::string unit{};
  /// For a Gaussian: leaves out the cells that are NaN, and keeps them NaN.
  bool skip_missing = false;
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
  static constexpr const char* operation_name = "poisson";

  /// One for all axes, or one for each, in their order. Empty means periodic.
  std::vector<Ends> boundary{};
  Stencil stencil = Stencil::spectral;
  double screening = 0;
};

/// Centred like `scipy.signal.fftconvolve(mode="same")`. The result is complex if either array is.
struct Convolution {
  static constexpr const char* operation_name = "convolve";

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

/// Richardson-Lucy; the same with each estimate carried further along its last change; the same with a
/// Wiener-Butterworth filter for C', which diverges if it runs long; or one step of conj(H) / (|H|^2 + R).
enum class Restoration { rl, accelerated, wb, wiener };

/// Richardson-Lucy, for a real field: u *= C'(input / C(u)) / C'(1) from a flat start, where C convolves with
/// the PSF scaled to sum 1, and C' is its transpose. `zero` leaves out C'(1). Signed data is refused.
struct Deconvolution {
  static constexpr const char* operation_name = "deconvolve";
  static constexpr Index max_iterations = 1'000'000;

  /// Real, and of the field's type if it is `void`; dense, in C order, in host memory. The plan copies it. It
  /// has at most 2^27 values.
  Input psf = nullptr;
  /// As a `kernel_shape`. With the field's length along one batch axis, it holds a PSF for each of those
  /// batches.
  Shape psf_shape{};
  Index iterations = 0;  ///< `wiener` needs none.
  Boundary boundary = Boundary::reflect;
  bool psf_as_is = false;  ///< Leaves the PSF's pedestal on, and its peak where it is.
  Restoration method = Restoration::rl;
  double background = 0;  ///< Taken off the input.
  /// R. Default: 0.01 for `wiener`, and for `wb` the PSF's gain at the cut-off, kept within 0.02 to 0.1.
  std::optional<double> regularisation{};
  // For `wb` alone.
  std::optional<double> cutoff{};  ///< In cycles for each width of the PSF at half its height. Default: 1.
  std::optional<double> cutoff_gain{};  ///< The back projector's, at the cut-off. Default: the PSF's.
  std::optional<int> order{};           ///< Of the Butterworth filter. Default: 10.
};

/// Along each axis whose length changes: `scipy.signal.resample` or, with `reflect`, the cosine series
/// through the cells' centres, over the same extent.
struct Resampling {
  static constexpr const char* operation_name = "resample";

  Shape shape{};  ///< Of the result: a length for each axis, or for each of the field's `axes`.
  /// `wrap` or `reflect`. Default: `wrap`, or `reflect` for a file that is a picture.
  std::optional<Boundary> boundary{};
};

/// Periodic: ifftn(fftn(first) conj(fftn(second))).
struct Correlation {
  static constexpr const char* operation_name = "correlate";

  bool phase = false;  ///< Divides each mode by its magnitude, and leaves a 0 as it is.
  bool paired = true;  ///< Otherwise there is no second field, and the first is correlated with itself.
};

/// The highest value of a correlation, over all batches; the largest in magnitude if it is complex.
struct Peak {
  /// Its signed index along each transformed axis, ascending. Rolling the second input by it lines that up
  /// with the first.
  Shape shift{};
  double height = 0;
  /// False if another value is as high to rounding, as when an input is flat or repeats.
  bool distinct = true;

  static Peak from(const Results& results) {
    return {results.get<Shape>("shift"), results.get<double>("peak"), results.get<bool>("peak_is_distinct")};
  }
};

/// Finds the shift, to a fraction of a cell, that lines the second field up with the first, for each batch.
/// The fields are real, need not be periodic, and may overlap by only a quarter. The output is the second
/// field so moved, by cubic splines, and 0 where it has no data.
struct Registration {
  static constexpr const char* operation_name = "register";

  bool paired = false;  ///< There is a second field. Either this or `along` is required.
  /// A batch axis, by its number or its name in a file. Each frame along it is lined up with the first, with
  /// one shift for all its channels.
  std::string along{};
  bool shifts_only = false;  ///< There is no output.
};

/// What a `Registration` finds, for each batch in C order.
struct Shifts {
  /// Along each transformed axis, ascending, in cells. All 0 if the match is not clear.
  std::vector<std::vector<double>> shifts{};
  std::vector<bool> clear{};
  std::vector<double> match{};  ///< The correlation of the two fields' detail where they overlap, up to 1.

  static Shifts from(const Results& results) {
    const auto& all = results.get<std::vector<double>>("shifts");
    const auto& clear = results.get<Shape>("clear");
    Shifts found{{}, {clear.begin(), clear.end()}, results.get<std::vector<double>>("match")};
    for (auto at = all.begin(); at != all.end(); at += std::ssize(found.shifts.back()))
      found.shifts.emplace_back(at, at + std::ssize(all) / std::ssize(clear));
    return found;
  }
};

/// `hann` is SciPy's periodic window along each transformed axis, scaled so that its mean square is 1.
enum class Window { none, hann };

/// Asks for a power spectrum in shells 0 to `bins`, of width Nyquist / `bins`.
struct Shells {
  static constexpr const char* operation_name = "spectrum";

  Index bins = 0;  ///< 0: half the shortest transformed axis.
  Window window = Window::none;
  std::optional<double> max_frequency{};  ///< Takes the place of Nyquist.
  bool paired = false;                    ///< An execution takes a second field Y, and compares the two.
  bool masked = false;                    ///< It takes a last field, by which the others are multiplied.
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
  /// The period at which that first falls through 0.143, or the last shell's if it never does. 0 if it never
  /// lies above.
  double resolution = 0;

  static PowerSpectrum from(const Results& results) {
    const auto column = [&](const char* name) { return results.get<std::vector<double>>(name); };
    return {column("frequency"),  column("power"), column("total"),       results.get<Shape>("modes"),
            column("total_with"), column("cross"), column("correlation"), results.get<double>("resolution")};
  }
};

/// A transform from file to file. Members mean what the command's options do.
struct FileTransform {
  static constexpr const char* operation_name = "transform";

  bool inverse = false;
  bool real = false;
  bool full = false;
  bool resize = false;
  /// For an inverse, unset means what the file's attributes say.
  std::optional<bool> shift{};
  std::optional<Norm> norm{};
  bool verify = false;
  /// One, or one for each transformed axis, ascending. Empty means `dft` or, for an inverse, what the file
  /// says.
  std::vector<Kind> kinds{};
};

}  // namespace bigfft
