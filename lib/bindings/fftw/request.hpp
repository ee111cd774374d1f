#pragma once

#include <limits>

#include <bigfft/problem.hpp>

namespace bigfft::fftw {

/// Each has planners of its own, and its own function for executing on new arrays.
enum class Family { dft, r2c, c2r, r2r, split };

/// A length, and the strides of the input and the output in their elements.
struct Dimension {
  Index n = 1;
  Index in = 0;
  Index out = 0;
  bool operator==(const Dimension&) const = default;
};

/// A plan of any of FFTW's interfaces, as the guru interface would put it.
struct Request {
  Family family = Family::dft;
  Precision precision = Precision::float64;
  bool in_place = false;
  unsigned flags = 0;
  int sign = 0;
  std::vector<Dimension> axes{};
  std::vector<Dimension> batches{};
  std::vector<int> kinds{};  ///< For r2r: an `fftw_r2r_kind` for each axis.
  bool operator==(const Request&) const = default;

  /// One array of the advanced interface.
  struct Embedding {
    const int* lengths;  ///< May be null.
    int stride;
    int distance;
  };
  void set_advanced(int rank, const int* lengths, int count, Embedding input, Embedding output);

  template <class Iodim>
  void set_guru(int rank, const Iodim* dims, int batch_rank, const Iodim* batch_dims) {
    for (int i = 0; i < rank; ++i) axes.push_back({dims[i].n, dims[i].is, dims[i].os});
    // To FFTW, the largest rank stands for an empty batch.
    if (batch_rank == std::numeric_limits<int>::max()) return batches.push_back({.n = 0});
    for (int i = 0; i < batch_rank; ++i)
      batches.push_back({batch_dims[i].n, batch_dims[i].is, batch_dims[i].os});
  }

  /// Whether it has two axes or more, and enough points for bigfft to be the faster.
  bool is_large(Index min_size) const;
  bool keeps_input() const;
  /// Throws InvalidArgument for a transform that bigfft does not have.
  Problem problem() const;
};

}  // namespace bigfft::fftw
