#pragma once

#include <bigfft/types.hpp>

namespace bigfft {

/// A transform between a field and its spectrum. Forward multiplies by exp(-2 pi i jk / n), as NumPy does.
struct BIGFFT_API Problem {
  static constexpr const char* operation_name = "problem";

  /// The field's shape, in either direction.
  Shape shape{};
  /// The field's type. A real field has a half spectrum: n / 2 + 1 values along the halved axis.
  Type type = Type::complex64;
  /// One to three axes; negative counts from the end; empty means all. The last one listed is halved.
  std::vector<int> axes{};
  Direction direction = Direction::forward;
  Norm norm = Norm::backward;
  /// In elements of each array; negative is allowed. Empty means dense, in C order.
  Shape input_strides{};
  Shape output_strides{};
  /// The input array's own shape, if it is to be cropped or zero-padded along the axes, like NumPy's `s=`.
  Shape resize_from{};
  /// Input and output are one array. A real field then has FFTW's padded rows of 2 (n / 2 + 1) values, and
  /// outside MPI its halved axis must be the innermost. A complex plan may also run in place without this.
  bool in_place = false;
  /// Lets an inverse real transform destroy its input, which can save host memory.
  bool overwrite_input = false;
  /// The arrays will be in device memory. The plan then reserves no staging, and can `enqueue`.
  bool on_device = false;
  /// One for all axes, or one for each, in their order. Empty means `dft`. Only a `dft` axis is ever halved.
  std::vector<Kind> kinds{};
  /// Truncates the spectrum: one count m for each of `axes`. A DFT keeps the frequencies of `fftfreq(m, 1 /
  /// m)` (m / 2 + 1 if it is halved), and any other kind its first m. The inverse takes the rest as zeros.
  Shape modes{};

  /// The transform from this one's output back to its input, without resizing.
  Problem inverted() const;
  Shape input_shape() const;
  Shape output_shape() const;
  Type input_type() const;
  Type output_type() const;
};

/// NumPy's `fftn` family in full: any number of axes, which may repeat, in an array of up to 32. Members mean
/// what those of a `Problem` do.
struct BIGFFT_API Sequence {
  static constexpr const char* operation_name = "sequence";

  Shape input_shape{};
  Type type = Type::complex64;
  std::vector<int> axes{};  ///< Empty means none, which copies.
  Shape lengths{};          ///< One for each of `axes`, like NumPy's `s=`.
  Direction direction = Direction::forward;
  Norm norm = Norm::backward;
  Shape input_strides{};
  Shape output_strides{};
  bool in_place = false;
  bool on_device = false;
  std::vector<Kind> kinds{};
  /// As SciPy's: whether the ends of a cosine or sine transform are weighted. Default: only for
  /// `Norm::ortho`.
  std::optional<bool> orthogonalize{};

  Shape output_shape() const;
};

}  // namespace bigfft
