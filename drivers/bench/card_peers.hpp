#pragma once

#include <cstdint>

// The kernels that a user of cuFFT would write around it. Each is only queued, on the default stream.
namespace bigfft::bench::peers {

using Count = std::int64_t;

struct HalfSpectrum {
  Count planes, rows, length;  ///< Of the field.
  bool is_double;

  Count size() const { return planes * rows * (length / 2 + 1); }
};

/// Real gains that include the inverse's scale: a Gaussian's or, if `sigma` is 0, the inverse Laplacian's.
void fill_gains(const HalfSpectrum& spectrum, double sigma, void* gains);
void multiply_by_gains(const HalfSpectrum& spectrum, void* values, const void* gains);

// The rest are for cubes in single precision.
void multiply_by_spectrum(Count size, void* values, const void* factors, bool conjugate);
void take_real_parts(Count size, const void* values, void* parts);
/// The potential of a point at the corner of a periodic cube, with the inverse's scale.
void fill_green(int side, void* values);

/// A cube of `n` that starts at `offset` in a cube of `side`.
struct Padding {
  int n, side, offset;
};
void pad(const Padding& padding, const void* values, void* padded);
/// What to make of each cropped value v and its value o in `other`: v, o / v or o * v.
enum class Crop { value, ratio, product };
void crop(const Padding& padding, const void* padded, Crop how, const void* other, void* values);

}  // namespace bigfft::bench::peers
