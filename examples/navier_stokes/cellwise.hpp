#pragma once

#include <algorithm>
#include <array>
#include <bigfft/bigfft.hpp>

#ifdef __CUDACC__
#define HOST_DEVICE __host__ __device__
#else
#define HOST_DEVICE
#endif

// Turns a formula for one cell of a 3D grid into a pipeline's function, for either engine. A file that nvcc
// compiles gets both; any other only the CPU's.
namespace flow {

using bigfft::Index;

/// As std::complex<double>, which device code cannot use.
struct Mode {
  double real;
  double imaginary;

  HOST_DEVICE Mode times_i() const { return {-imaginary, real}; }
  HOST_DEVICE Mode operator+(Mode other) const { return {real + other.real, imaginary + other.imaginary}; }
  HOST_DEVICE Mode operator-(Mode other) const { return {real - other.real, imaginary - other.imaginary}; }
  HOST_DEVICE Mode operator*(double factor) const { return {real * factor, imaginary * factor}; }
};

/// In a box of side 2 pi.
HOST_DEVICE inline double wavenumber(Index at, Index n) { return 2 * at < n ? at : at - n; }

/// A formula and its tiles. The loops over the tiles' axes are ordered by stride, so neighbours go together.
template <class Formula>
struct Cells {
  using Value = typename Formula::Value;
  static constexpr int arrays = Formula::inputs + Formula::outputs;

  Formula formula;
  Value* data[arrays];
  Index strides[arrays][3];
  Index extents[3];
  Index begin[3];
  int inner_axis;
  int middle_axis;

  Cells(Formula of, const std::vector<bigfft::TileView>& in, const std::vector<bigfft::TileView>& out)
      : formula(of) {
    const bigfft::TileView& first = in[0];
    const auto step = [&](int axis) { return first.box.extent(axis) > 1 ? first.strides[axis] : INT64_MAX; };
    std::array order{0, 1, 2};
    std::stable_sort(order.begin(), order.end(), [&](int a, int b) { return step(a) > step(b); });
    middle_axis = order[1];
    inner_axis = order[2];
    for (int array = 0; array < arrays; ++array) {
      const bigfft::TileView& tile = array < Formula::inputs ? in[array] : out[array - Formula::inputs];
      data[array] = static_cast<Value*>(tile.data);
      for (int loop = 0; loop < 3; ++loop) strides[array][loop] = tile.strides[order[loop]];
    }
    for (int loop = 0; loop < 3; ++loop) {
      extents[loop] = first.box.extent(order[loop]);
      begin[loop] = first.box.begin[loop];
    }
  }

  HOST_DEVICE void compute(Index outer, Index middle, Index inner) const {
    const auto cell = [&](int array) {
      return data[array] + outer * strides[array][0] + middle * strides[array][1] + inner * strides[array][2];
    };
    Index at[3];
    for (int axis = 0; axis < 3; ++axis)
      at[axis] = begin[axis] + (axis == inner_axis ? inner : axis == middle_axis ? middle : outer);
    Value in[Formula::inputs];
    Value out[Formula::outputs];
    for (int array = 0; array < Formula::inputs; ++array) in[array] = *cell(array);
    formula(at, in, out);
    for (int array = 0; array < Formula::outputs; ++array) *cell(Formula::inputs + array) = out[array];
  }
};

#ifdef __CUDACC__
template <class Formula>
__global__ void compute_cells(const Cells<Formula> cells) {
  const Index cell = blockIdx.x * Index{blockDim.x} + threadIdx.x;
  const Index row = cell / cells.extents[2];
  const Index outer = row / cells.extents[1];
  if (outer < cells.extents[0]) cells.compute(outer, row % cells.extents[1], cell % cells.extents[2]);
}
#endif

/// A formula has a `Value` type, counts of `inputs` and `outputs`, and a call with a cell's indices and
/// values.
template <class Formula>
bigfft::TileFunction cellwise(Formula formula) {
  return [formula](const std::vector<bigfft::TileView>& in, const std::vector<bigfft::TileView>& out) {
    const Cells<Formula> cells(formula, in, out);
#ifdef __CUDACC__
    if (const auto stream = static_cast<cudaStream_t>(in[0].stream)) {
      constexpr int threads = 256;
      compute_cells<<<in[0].box.size() / threads + 1, threads, 0, stream>>>(cells);
      if (const cudaError_t status = cudaGetLastError()) throw bigfft::Error(cudaGetErrorString(status));
      return;
    }
#endif
    for (Index outer = 0; outer < cells.extents[0]; ++outer) {
      for (Index middle = 0; middle < cells.extents[1]; ++middle) {
        for (Index inner = 0; inner < cells.extents[2]; ++inner) cells.compute(outer, middle, inner);
      }
    }
  };
}

}  // namespace flow
