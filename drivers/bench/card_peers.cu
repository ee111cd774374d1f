#include "card_peers.hpp"

namespace bigfft::bench::peers {
namespace {

constexpr int threads = 256;
constexpr double pi = 3.14159265358979323846;

unsigned blocks_for(Count size) { return static_cast<unsigned>((size + threads - 1) / threads); }
/// A block for each row of a cube.
dim3 rows_of(int side) { return dim3(side, side); }

__device__ Count thread_index() { return Count{blockIdx.x} * threads + threadIdx.x; }
__device__ double distance(Count index, Count length) { return min(index, length - index); }

template <class Real>
__global__ void gains_kernel(HalfSpectrum spectrum, Count size, double sigma, Real* gains) {
  const Count at = thread_index();
  if (at >= size) return;
  const Count columns = spectrum.length / 2 + 1;
  const double f = norm3d(distance(at / columns / spectrum.rows, spectrum.planes) / spectrum.planes,
                          distance(at / columns % spectrum.rows, spectrum.rows) / spectrum.rows,
                          distance(at % columns, spectrum.length) / spectrum.length);
  const double k2 = 4 * pi * pi * f * f;
  const double gain = sigma > 0 ? exp(-sigma * sigma * k2 / 2) : at > 0 ? -1 / k2 : 0;
  gains[at] = gain / (spectrum.planes * spectrum.rows * spectrum.length);
}

template <class Pair, class Real>
__global__ void gain_kernel(Count size, Pair* values, const Real* gains) {
  if (const Count at = thread_index(); at < size) {
    const Pair value = values[at];
    values[at] = {value.x * gains[at], value.y * gains[at]};
  }
}

__global__ void product_kernel(Count size, float2* values, const float2* factors, float sign) {
  if (const Count at = thread_index(); at < size) {
    const float2 a = values[at];
    const float2 b = factors[at];
    values[at] = {a.x * b.x - sign * a.y * b.y, a.y * b.x + sign * a.x * b.y};
  }
}

__global__ void real_parts_kernel(Count size, const float2* values, float* parts) {
  if (const Count at = thread_index(); at < size) parts[at] = values[at].x;
}

__global__ void green_kernel(int side, float* values) {
  // With this at the point itself, the sum over a cubic lattice is of fourth order.
  constexpr double at_origin = 2.8372974795;
  for (int x = threadIdx.x; x < side; x += threads) {
    const double r = norm3d(distance(blockIdx.y, side), distance(blockIdx.x, side), distance(x, side));
    values[(Count{blockIdx.y} * side + blockIdx.x) * side + x] =
        (r > 0 ? 1 / r : at_origin) / (-4 * pi * side * side * side);
  }
}

__global__ void pad_kernel(Padding p, const float* values, float* padded) {
  const int z = static_cast<int>(blockIdx.y) - p.offset;
  const int y = static_cast<int>(blockIdx.x) - p.offset;
  for (int at = threadIdx.x; at < p.side; at += threads) {
    const int x = at - p.offset;
    const bool inside = min(x, min(y, z)) >= 0 && max(x, max(y, z)) < p.n;
    padded[(Count{blockIdx.y} * p.side + blockIdx.x) * p.side + at] =
        inside ? values[(Count{z} * p.n + y) * p.n + x] : 0;
  }
}

__global__ void crop_kernel(Padding p, const float* padded, Crop how, const float* other, float* values) {
  const float* row =
      padded + (Count{blockIdx.y + p.offset} * p.side + blockIdx.x + p.offset) * p.side + p.offset;
  for (int x = threadIdx.x; x < p.n; x += threads) {
    const Count at = (Count{blockIdx.y} * p.n + blockIdx.x) * p.n + x;
    values[at] = how == Crop::value ? row[x] : how == Crop::ratio ? other[at] / row[x] : other[at] * row[x];
  }
}

}  // namespace

void fill_gains(const HalfSpectrum& spectrum, double sigma, void* gains) {
  const Count size = spectrum.size();
  if (spectrum.is_double) {
    gains_kernel<<<blocks_for(size), threads>>>(spectrum, size, sigma, static_cast<double*>(gains));
  } else {
    gains_kernel<<<blocks_for(size), threads>>>(spectrum, size, sigma, static_cast<float*>(gains));
  }
}

void multiply_by_gains(const HalfSpectrum& spectrum, void* values, const void* gains) {
  const Count size = spectrum.size();
  if (spectrum.is_double) {
    gain_kernel<<<blocks_for(size), threads>>>(size, static_cast<double2*>(values),
                                               static_cast<const double*>(gains));
  } else {
    gain_kernel<<<blocks_for(size), threads>>>(size, static_cast<float2*>(values),
                                               static_cast<const float*>(gains));
  }
}

void multiply_by_spectrum(Count size, void* values, const void* factors, bool conjugate) {
  product_kernel<<<blocks_for(size), threads>>>(size, static_cast<float2*>(values),
                                                static_cast<const float2*>(factors), conjugate ? -1 : 1);
}

void take_real_parts(Count size, const void* values, void* parts) {
  real_parts_kernel<<<blocks_for(size), threads>>>(size, static_cast<const float2*>(values),
                                                   static_cast<float*>(parts));
}

void fill_green(int side, void* values) {
  green_kernel<<<rows_of(side), threads>>>(side, static_cast<float*>(values));
}

void pad(const Padding& padding, const void* values, void* padded) {
  pad_kernel<<<rows_of(padding.side), threads>>>(padding, static_cast<const float*>(values),
                                                 static_cast<float*>(padded));
}

void crop(const Padding& padding, const void* padded, Crop how, const void* other, void* values) {
  crop_kernel<<<rows_of(padding.n), threads>>>(padding, static_cast<const float*>(padded), how,
                                               static_cast<const float*>(other), static_cast<float*>(values));
}

}  // namespace bigfft::bench::peers
