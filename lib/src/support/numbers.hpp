#pragma once

#include <bigfft/types.hpp>

// For the formulas that the CPU engine and the CUDA kernels share.
#ifdef __CUDACC__
#define BIGFFT_HOST_DEVICE __host__ __device__
#else
#define BIGFFT_HOST_DEVICE
#endif

namespace bigfft::detail {

constexpr Index KiB = Index{1} << 10;
constexpr Index MiB = Index{1} << 20;
constexpr Index GiB = Index{1} << 30;
constexpr Index cache_line = 64;

constexpr int max_rank = 8;
/// Inside a job, for NumPy's arrays of many axes.
constexpr int max_job_rank = 32;
/// Leaves room to pad an array and count its bytes over all passes in 63 bits.
constexpr Index max_elements = Index{1} << 50;

constexpr Index ceil_div(Index value, Index divisor) { return (value + divisor - 1) / divisor; }
constexpr Index round_up(Index value, Index multiple) { return ceil_div(value, multiple) * multiple; }

/// Every buffer in an arena has such a size, so each starts where cuFFT and SIMD loads want it to.
constexpr Index aligned(Index bytes) { return round_up(bytes, 256); }

constexpr Type complex_of(Type type) { return is_double(type) ? Type::complex128 : Type::complex64; }
constexpr Type real_of(Type type) { return is_double(type) ? Type::float64 : Type::float32; }

/// Calls `body` with a value of the real type that has the precision of `type`.
template <class Body>
decltype(auto) with_precision(Type type, Body&& body) {
  if (is_double(type)) return body(double{});
  return body(float{});
}

/// The same with the type's own integer, if it is one.
template <class Body>
void with_number(Type type, Body&& body) {
  if (type == Type::uint8) return body(std::uint8_t{});
  if (type == Type::int8) return body(std::int8_t{});
  if (type == Type::uint16) return body(std::uint16_t{});
  if (type == Type::int16) return body(std::int16_t{});
  with_precision(type, body);
}

}  // namespace bigfft::detail
