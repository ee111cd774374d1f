#pragma once

#include <array>
#include <atomic>
#include <cstddef>

#include "geometry/box.hpp"

namespace bigfft::detail {

enum class Place { pageable, pinned, device };

/// Counts the values that integers could not hold.
struct Misfits {
  std::atomic<Index> clipped = 0;
  std::atomic<Index> not_finite = 0;
};

/// A box of a global array, somewhere in memory. Elements need only the alignment of their real type.
struct View {
  std::byte* data = nullptr;  ///< The element at `box.begin`.
  Type type = Type::complex64;
  Box box{};
  Shape strides{};  ///< In bytes.
  Place place = Place::pageable;
  Misfits* misfits = nullptr;  ///< Set for integers that are to be made by rounding.

  std::byte* at(const Shape& index) const;
  /// `inner` lies within `box`.
  View part(const Box& inner) const { return {at(inner.begin), type, inner, strides, place, misfits}; }
  Index bytes() const { return box.size() * size_of(type); }
  bool is_dense() const;
};

/// Views with disjoint boxes, which together hold an array or a tile.
using Pieces = std::vector<View>;

/// In C order, for elements of the given size.
Shape dense_strides(const Shape& shape, Index element);
View dense_view(std::byte* data, Type type, const Box& box, Place place = Place::pageable);
/// A complex view as a real one with a further, last axis for the two parts. A real view stays as it is.
View real_parts(View view);
/// Whether the two would be the same array at the same address.
bool same_layout(const View& a, const View& b);
/// The lowest and the highest byte of a view that is not empty.
struct Extent {
  const std::byte* first;
  const std::byte* last;
};
Extent extent_of(const View& view);
/// By their address ranges.
bool overlap(const View& a, const View& b);
/// The bytes that follow each other in memory in a box of `shape`. `strides` are in bytes.
Index run_bytes(const Shape& shape, const Shape& strides, Index element);
/// The axes from the largest stride to the smallest. Those that take no room keep their place.
std::vector<int> memory_order(const View& view);
/// The view with axis i being its axis `order[i]`.
View permuted(View view, const std::vector<int>& order);
/// What the pieces hold of `box`.
Pieces parts_in(const Pieces& pieces, const Box& box);

/// Nested loops over two arrays of one shape, innermost first, without unit axes and with axes merged
/// where both arrays allow it. There is always a loop 0.
struct LoopNest {
  struct Loop {
    Index count = 1;
    Index from_stride = 0;
    Index to_stride = 0;
  };
  std::array<Loop, max_job_rank + 1> loops{};
  int depth = 0;

  LoopNest(const Shape& shape, const Shape& from_strides, const Shape& to_strides);

  /// Calls body(from_offset, to_offset) for every iteration of the loops outside the first `inner`.
  template <class Body>
  void for_each_outside(int inner, Body&& body) const {
    std::array<Index, max_job_rank + 1> index{};
    Index from = 0;
    Index to = 0;
    while (true) {
      body(from, to);
      int level = inner;
      for (; level < depth; ++level) {
        const Loop& loop = loops[level];
        from += loop.from_stride;
        to += loop.to_stride;
        if (++index[level] < loop.count) break;
        from -= loop.count * loop.from_stride;
        to -= loop.count * loop.to_stride;
        index[level] = 0;
      }
      if (level >= depth) return;
    }
  }
};

/// The loops of a copy between views of one type, where loop 0 is a run that is contiguous in both.
LoopNest contiguous_runs(const View& from, const View& to);

}  // namespace bigfft::detail
