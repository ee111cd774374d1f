#pragma once

#include <compare>
#include <tuple>

#include "geometry/view.hpp"

// What a cuFFT plan can do. No CUDA is needed here, so that any build can plan for a GPU.
namespace bigfft::detail {

/// A batch of transforms of one to three axes, in cuFFT's advanced layout. Strides are in values.
struct FftShape {
  struct Side {
    Type type = Type::complex64;
    std::vector<long long> embedding{};
    Index stride = 1;
    Index distance = 1;
    // NOLINTNEXTLINE(modernize-use-nullptr): clang-tidy 14 misreads the comparison with 0.
    auto operator<=>(const Side&) const = default;
  };
  std::vector<long long> lengths{};
  Index batch = 1;
  Side from{};
  Side to{};

  bool operator<(const FftShape& other) const {
    return std::tie(lengths, batch, from, to) < std::tie(other.lengths, other.batch, other.from, other.to);
  }
};

using WorkspaceQuery = std::function<Index(const FftShape&)>;

/// For planning with no GPU to ask.
Index workspace_bound(const FftShape& shape);

/// A transform between two views where they lie. cuFFT's batch has one dimension, so others are loops.
struct StridedFft {
  FftShape shape;
  LoopNest loops;
  Index launches = 1;
};

/// Nothing if cuFFT cannot take these strides. If one view is real, `real_axis` is the halved one.
std::optional<StridedFft> strided_fft(const View& from, const View& to, AxisSet axes, int real_axis);

}  // namespace bigfft::detail
