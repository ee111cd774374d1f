#pragma once

// Each target is a compilation of its own, so only Highway's headers are needed and not its library.
#define HWY_COMPILE_ONLY_STATIC
#define HWY_DISABLE_PCLMUL_AES
#include <hwy/highway.h>

#include <utility>

// All that the batch kernel asks of a processor. Nothing in the kernel has a name that the linker could share
// between two targets.
namespace bigfft::detail {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

template <class Real, int Bytes = BIGFFT_VECTOR_BYTES>
using Lanes = hn::FixedTag<Real, Bytes / sizeof(Real)>;
template <class Real, int Bytes = BIGFFT_VECTOR_BYTES>
using Vector = hn::Vec<Lanes<Real, Bytes>>;

template <class Real>
Vector<Real> splat(Real value) {
  return hn::Set(Lanes<Real>(), value);
}

/// c + a b and c - a b, rounded once.
template <class V>
V add_product(V c, V a, V b) {
  return hn::MulAdd(a, b, c);
}
template <class V>
V subtract_product(V c, V a, V b) {
  return hn::NegMulAdd(a, b, c);
}

/// A vector whose piece number k, of `Piece` bytes, is at place(k).
template <class Real, int Piece, int Bytes = BIGFFT_VECTOR_BYTES>
Vector<Real, Bytes> load_pieces(const auto& place, int first = 0) {
  const Lanes<Real, Bytes> lanes;
  if constexpr (Bytes == Piece) {
    return hn::LoadU(lanes, reinterpret_cast<const Real*>(place(first)));
  } else {
    return hn::Combine(lanes, load_pieces<Real, Piece, Bytes / 2>(place, first + Bytes / 2 / Piece),
                       load_pieces<Real, Piece, Bytes / 2>(place, first));
  }
}

template <class Real, int Piece, int Bytes = BIGFFT_VECTOR_BYTES>
void store_pieces(Vector<Real, Bytes> values, const auto& place, int first = 0) {
  if constexpr (Bytes == Piece) {
    hn::StoreU(values, Lanes<Real, Bytes>(), reinterpret_cast<Real*>(place(first)));
  } else {
    const Lanes<Real, Bytes / 2> half;
    store_pieces<Real, Piece, Bytes / 2>(hn::LowerHalf(half, values), place, first);
    store_pieces<Real, Piece, Bytes / 2>(hn::UpperHalf(half, values), place, first + Bytes / 2 / Piece);
  }
}

/// In each 16 bytes, a0 a1 a2 a3 and b0 b1 b2 b3 become a0 b0 a1 b1 and a2 b2 a3 b3. So for two lanes too.
template <class V>
void interleave_lanes(V& a, V& b) {
  const V lower = hn::InterleaveLower(hn::DFromV<V>(), a, b);
  b = hn::InterleaveUpper(hn::DFromV<V>(), a, b);
  a = lower;
}

/// The reverse of that. For four lanes it is one instruction a vector, which Highway 1.0 has no function for.
inline void deinterleave_lanes(Vector<float>& a, Vector<float>& b) {
  constexpr int lanes = BIGFFT_VECTOR_BYTES / sizeof(float);
  [&]<int... I>(std::integer_sequence<int, I...>) {
    const auto evens = __builtin_shufflevector(a.raw, b.raw, (I / 4 * 4 + I % 2 * 2 + I / 2 % 2 * lanes)...);
    b.raw = __builtin_shufflevector(a.raw, b.raw, (I / 4 * 4 + I % 2 * 2 + I / 2 % 2 * lanes + 1)...);
    a.raw = evens;
  }
  (std::make_integer_sequence<int, lanes>());
}
inline void deinterleave_lanes(Vector<double>& a, Vector<double>& b) { interleave_lanes(a, b); }

}  // namespace
}  // namespace bigfft::detail
