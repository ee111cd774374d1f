#include "geometry/copy.hpp"

#include <algorithm>
#include <cstring>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include "geometry/rounding.hpp"

namespace bigfft::detail {
namespace {

/// Non-temporal stores write a cache line without reading it first, which saves a third of the traffic.
void stream_bytes(std::byte* to, const std::byte* from, Index bytes) {
#ifdef __SSE2__
  const auto head = std::min<Index>(bytes, -reinterpret_cast<std::uintptr_t>(to) % cache_line);
  std::memcpy(to, from, head);
  Index done = head;
  for (; done + cache_line <= bytes; done += cache_line) {
    const auto* source = reinterpret_cast<const __m128i*>(from + done);
    auto* target = reinterpret_cast<__m128i*>(to + done);
    for (int i = 0; i < 4; ++i) _mm_stream_si128(target + i, _mm_loadu_si128(source + i));
  }
  std::memcpy(to + done, from + done, bytes - done);
#else
  std::memcpy(to, from, bytes);
#endif
}

void copy_runs(const View& from, const View& to, const LoopNest& nest, Cache cache) {
  const Index run = nest.loops[0].count * size_of(from.type);
  const LoopNest::Loop rows = nest.loops[1];
  // The hardware's prefetcher loses the trail at the end of each short row.
  constexpr Index rows_ahead = 4;
  const Index prefetched = rows.from_stride > 4 * run ? std::min<Index>(run, KiB) : 0;
  nest.for_each_outside(2, [&](Index from_offset, Index to_offset) {
    for (Index row = 0; row < rows.count; ++row) {
      const std::byte* source = from.data + from_offset + row * rows.from_stride;
      std::byte* target = to.data + to_offset + row * rows.to_stride;
      for (Index line = 0; line < prefetched && row + rows_ahead < rows.count; line += cache_line) {
        __builtin_prefetch(source + rows_ahead * rows.from_stride + line);
      }
      if (cache == Cache::bypass) {
        stream_bytes(target, source, run);
      } else {
        std::memcpy(target, source, run);
      }
    }
  });
#ifdef __SSE2__
  _mm_sfence();
#endif
}

/// Works in square blocks of the two arrays' fastest loops, so that a transposing copy uses whole cache
/// lines.
template <int FromBytes, int ToBytes>
void copy_elements(const View& from, const View& to) {
  LoopNest nest(from.box.shape(), from.strides, to.strides);
  const auto bring_forward = [&](int slot, Index LoopNest::Loop::*stride) {
    if (slot >= nest.depth) return;
    const auto first = nest.loops.begin() + slot;
    std::iter_swap(first, std::min_element(first, nest.loops.begin() + nest.depth, [&](auto& a, auto& b) {
                     return std::abs(a.*stride) < std::abs(b.*stride);
                   }));
  };
  bring_forward(0, &LoopNest::Loop::to_stride);
  bring_forward(1, &LoopNest::Loop::from_stride);
  const LoopNest::Loop x = nest.loops[0];
  const LoopNest::Loop y = nest.loops[1];
  constexpr Index block = 16;
  nest.for_each_outside(2, [&](Index from_offset, Index to_offset) {
    for (Index y0 = 0; y0 < y.count; y0 += block) {
      for (Index x0 = 0; x0 < x.count; x0 += block) {
        for (Index j = y0; j < std::min(y.count, y0 + block); ++j) {
          for (Index i = x0; i < std::min(x.count, x0 + block); ++i) {
            std::byte* target = to.data + to_offset + j * y.to_stride + i * x.to_stride;
            std::memcpy(target, from.data + from_offset + j * y.from_stride + i * x.from_stride, FromBytes);
            if constexpr (ToBytes > FromBytes) std::memset(target + FromBytes, 0, ToBytes - FromBytes);
          }
        }
      }
    }
  });
}

template <class From, class Real>
void convert_values(const View& from, const View& to) {
  const LoopNest nest(from.box.shape(), from.strides, to.strides);
  const auto [count, from_stride, to_stride] = nest.loops[0];
  const bool complex = is_complex(to.type);
  const bool contiguous = from_stride == sizeof(From) && to_stride == sizeof(Real) && !complex;
  const Index from_step = from_stride / Index{sizeof(From)};
  const Index to_step = to_stride / Index{sizeof(Real)};
  nest.for_each_outside(1, [&, count = count](Index from_offset, Index to_offset) {
    const auto* source = reinterpret_cast<const From*>(from.data + from_offset);
    auto* target = reinterpret_cast<Real*>(to.data + to_offset);
    if (contiguous) {
      std::copy_n(source, count, target);
      return;
    }
    for (Index i = 0; i < count; ++i) {
      target[i * to_step] = source[i * from_step];
      if (complex) target[i * to_step + 1] = 0;
    }
  });
}

template <class Real, class Integer>
void round_values(const View& from, const View& to) {
  const LoopNest nest(from.box.shape(), from.strides, to.strides);
  const LoopNest::Loop row = nest.loops[0];
  Index all_clipped = 0;
  Index all_not_finite = 0;
  const auto round_row = [&](const Real* __restrict source, Integer* __restrict target, auto from_step,
                             auto to_step) {
    // Counters as narrow as the values keep the vectors full.
    constexpr Index block = MiB;
    for (Index first = 0; first < row.count; first += block) {
      int clipped = 0;
      int not_finite = 0;
      for (Index i = first, end = std::min(row.count, first + block); i < end; ++i) {
        const Rounded<Integer, Real> rounded(source[i * from_step]);
        target[i * to_step] = rounded.integer;
        clipped += rounded.is_clipped ? 1 : 0;
        not_finite += rounded.is_finite ? 0 : 1;
      }
      all_clipped += clipped;
      all_not_finite += not_finite;
    }
  };
  const Index from_step = row.from_stride / Index{sizeof(Real)};
  const Index to_step = row.to_stride / Index{sizeof(Integer)};
  nest.for_each_outside(1, [&](Index from_offset, Index to_offset) {
    const auto* source = reinterpret_cast<const Real*>(from.data + from_offset);
    auto* target = reinterpret_cast<Integer*>(to.data + to_offset);
    constexpr std::integral_constant<Index, 1> one;
    if (from_step == 1 && to_step == 1) return round_row(source, target, one, one);
    round_row(source, target, from_step, to_step);
  });
  to.misfits->clipped += all_clipped;
  to.misfits->not_finite += all_not_finite;
}

}  // namespace

void copy(const View& from, const View& to, Cache cache) {
  if (from.box.size() == 0) return;
  if (is_integer(from.type) != is_integer(to.type)) {
    return with_number(from.type, [&]<class From>(From) {
      with_number(to.type, [&]<class To>(To) {
        if constexpr (std::is_integral_v<From> && !std::is_integral_v<To>) convert_values<From, To>(from, to);
        if constexpr (!std::is_integral_v<From> && std::is_integral_v<To>) round_values<From, To>(from, to);
      });
    });
  }
  if (from.type != to.type) {
    return is_double(to.type) ? copy_elements<8, 16>(from, to) : copy_elements<4, 8>(from, to);
  }
  const Index element = size_of(from.type);
  if (const LoopNest nest = contiguous_runs(from, to); nest.loops[0].count * element >= cache_line) {
    return copy_runs(from, to, nest, cache);
  }
  if (element <= 2) return element == 1 ? copy_elements<1, 1>(from, to) : copy_elements<2, 2>(from, to);
  if (element == 4) return copy_elements<4, 4>(from, to);
  return element == 8 ? copy_elements<8, 8>(from, to) : copy_elements<16, 16>(from, to);
}

}  // namespace bigfft::detail
