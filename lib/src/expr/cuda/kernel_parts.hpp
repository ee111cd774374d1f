#pragma once

// The fixed parts of a formula's CUDA source. The constants in capitals, and the functions `fill_tables`,
// `load` and `compute`, are written for each formula.
namespace bigfft::detail::expr::parts {

constexpr const char* basics = R"(
typedef long long Index;
typedef unsigned long long Bits;
#if __CUDA_ARCH__ < 700
#undef __grid_constant__
#define __grid_constant__
#endif

template <class Real> struct __align__(2 * sizeof(Real)) Pair { Real real, imaginary; };

template <class Real>
__device__ void load_pair(const char* at, bool aligned, Real& real, Real& imaginary) {
  if (aligned) {
    const Pair<Real> pair = *(const Pair<Real>*)at;
    real = pair.real, imaginary = pair.imaginary;
  } else {
    real = ((const Real*)at)[0], imaginary = ((const Real*)at)[1];
  }
}

template <class Real>
__device__ void store_pair(char* at, bool aligned, Real real, Real imaginary) {
  if (aligned) *(Pair<Real>*)at = Pair<Real>{real, imaginary};
  else ((Real*)at)[0] = real, ((Real*)at)[1] = imaginary;
}

template <class Real> __device__ Real minimum(Real a, Real b) { return a != a || a < b ? a : b; }
template <class Real> __device__ Real maximum(Real a, Real b) { return a != a || a > b ? a : b; }

#if __CUDA_ARCH__ < 600
__device__ double atomicAdd(double* total, double value) {
  for (Bits seen = *(Bits*)total;;) {
    const double before = __longlong_as_double(seen);
    const Bits found = atomicCAS((Bits*)total, seen, __double_as_longlong(before + value));
    if (found == seen) return before;
    seen = found;
  }
}
#endif
)";

constexpr const char* panels = R"(
// Loop 0 runs along a row. A panel has `width` columns of `height` rows.
struct Arguments {
  char* data[ARRAYS];
  Index strides[ARRAYS][LOOPS];
  Index count[LOOPS], first[LOOPS];
  Index loop_of[TABLE_AXES];
  Index depth, rows, width, height, panels_across, panels, inverse_width, aligned, bins, has_edges;
  double* sums;
  double numbers[NUMBERS];
};

struct Panel {
  char* starts[ARRAYS][SIDE];
  double tables[TABLES][SIDE];
};
)";

/// The same as the interpreter's.
constexpr const char* noise = R"(
__device__ double from_1_to_2(Bits high, Bits low) {
  return __longlong_as_double(0x3ff0000000000000 | high << 20 | low >> 12);
}

__device__ double noise(double place, double seed) {
  const Bits counter = (Bits)place, key = __double_as_longlong(seed + 0.0);
  unsigned a = counter, b = counter >> 32, c = 0, d = 0;
#pragma unroll
  for (unsigned round = 0; round < 10; ++round) {
    const Bits first = (Bits)a * 0xd2511f53u, second = (Bits)c * 0xcd9e8d57u;
    a = second >> 32 ^ b ^ (key + round * 0x9e3779b9u);
    b = second;
    c = first >> 32 ^ d ^ ((key >> 32) + round * 0xbb67ae85u);
    d = first;
  }
  return sqrt(-2 * log(2 - from_1_to_2(a, b))) * cospi(2 * (from_1_to_2(c, d) - 1));
}
)";

/// For a formula that stores its results.
constexpr const char* no_gatherer = R"(
struct Gatherer {
  __device__ Gatherer(const Arguments&) {}
  __device__ void finish(const Arguments&) {}
};
)";

constexpr const char* rounding_error = R"(
__device__ double rounding_error(double a, double b) {
  const double sum = a + b, from_b = sum - a;
  return isfinite(sum) ? (a - (sum - from_b)) + (b - from_b) : 0;
}
)";

// Each of these three says how an element becomes a state, and how two states merge.
constexpr const char* sum = R"(
__device__ void state_of(const double* results, double* state) {
  for (int i = 0; i < COLUMNS; ++i) state[i] = results[i], state[COLUMNS + i] = 0;
}
__device__ void merge(double* state, const double* part) {
  for (int i = 0; i < COLUMNS; ++i) {
    state[COLUMNS + i] += part[COLUMNS + i] + rounding_error(state[i], part[i]);
    state[i] += part[i];
  }
}
)";

constexpr const char* highest = R"(
__device__ void state_of(const double* results, double* state) { state[0] = results[0], state[1] = 1; }
__device__ void merge(double* state, const double* part) {
  if (part[1] == 0) return;
  state[0] = state[1] == 0 ? part[0] : maximum(state[0], part[0]);
  state[1] = 1;
}
)";

constexpr const char* peak = R"(
__device__ double lowest() { return __longlong_as_double(0xfff0000000000000); }
__device__ void state_of(const double* results, double* state) {
  state[0] = results[0], state[1] = results[1], state[2] = lowest();
}
__device__ void merge(double* state, const double* part) {
  if (part[1] == 0) return;
  if (state[1] == 0) state[0] = state[2] = lowest();
  state[2] = fmax(fmax(state[2], part[2]), fmin(state[0], part[0]));
  if (state[1] == 0 || part[0] > state[0] || (part[0] == state[0] && part[1] < state[1]))
    state[0] = part[0], state[1] = part[1];
}
)";

/// Each thread has a state, and each block one in device memory. Threads take turns if shared memory holds
/// fewer states than there are threads.
constexpr const char* state_gatherer = R"(
constexpr int SLOTS = THREADS < MOST_SLOTS ? THREADS : MOST_SLOTS;
__shared__ double states[SLOTS][STATE];

struct Gatherer {
  double own[STATE] = {};

  __device__ Gatherer(const Arguments&) {}
  __device__ void add(const Arguments&, const double* results) {
    double state[STATE];
    state_of(results, state);
    merge(own, state);
  }
  __device__ void finish(const Arguments& p) {
    if (threadIdx.x < SLOTS)
      for (int i = 0; i < STATE; ++i) states[threadIdx.x][i] = own[i];
    for (unsigned first = SLOTS; first < THREADS; first += SLOTS) {
      __syncthreads();
      if (threadIdx.x >= first && threadIdx.x < first + SLOTS) merge(states[threadIdx.x - first], own);
    }
    for (unsigned left = SLOTS; left > 1; left -= left / 2) {
      __syncthreads();
      if (threadIdx.x < left / 2) merge(states[threadIdx.x], states[threadIdx.x + left - left / 2]);
    }
    if (threadIdx.x == 0) merge(p.sums + STATE * blockIdx.x, states[0]);
  }
};
)";

/// A block sums the first bins in shared memory. Neighbouring threads often want the same bin, so each bin
/// has as many copies there as fit.
constexpr const char* bin_gatherer = R"(
__device__ void add_exactly(double* total, double* error, double value) {
  const double lost = rounding_error(atomicAdd(total, value), value);
  if (lost != 0) atomicAdd(error, lost);
}

__shared__ double totals[NEAR_BINS * COLUMNS], errors[NEAR_BINS * COLUMNS];
__shared__ unsigned counts[NEAR_BINS];

struct Share {
  unsigned count;
  double totals[COLUMNS];
};

// -1 for a position outside all bins.
template <bool has_edges> __device__ int bin_of(const Arguments& p, double position) {
  if (!has_edges) return position >= 0 && position < p.bins ? (int)position : -1;
  const double* edges = p.sums + p.bins * (2 * COLUMNS + 1);
  if (!(position >= edges[0] && position < edges[p.bins])) return -1;
  int bin = 0;
  for (int left = p.bins; left > 1; left -= left / 2) bin += edges[bin + left / 2] <= position ? left / 2 : 0;
  return bin;
}

__device__ __noinline__ void add_far(double* sums, Index bins, Index bin, Share share) {
  atomicAdd(sums + 2 * bins * COLUMNS + bin, (double)share.count);
  for (int i = 0; i < COLUMNS; ++i)
    add_exactly(sums + bin * COLUMNS + i, sums + (bins + bin) * COLUMNS + i, share.totals[i]);
}

struct Gatherer {
  int copies, copy;

  __device__ Gatherer(const Arguments& p) {
    copies = p.bins < NEAR_BINS ? NEAR_BINS / (int)p.bins : 1;
    copies = copies < 32 ? copies : 32;
    copy = threadIdx.x % copies;
    for (int at = threadIdx.x; at < NEAR_BINS * COLUMNS; at += THREADS) totals[at] = errors[at] = 0;
    for (int bin = threadIdx.x; bin < NEAR_BINS; bin += THREADS) counts[bin] = 0;
  }
  __device__ void add(const Arguments& p, const double* results) const {
    const int bin = p.has_edges ? bin_of<true>(p, results[0]) : bin_of<false>(p, results[0]);
    Share share = {(unsigned)results[1]};
    for (int i = 0; i < COLUMNS; ++i) share.totals[i] = results[2 + i];
    if (bin >= 0) add_to(p, bin, share);
  }
  __device__ void add_to(const Arguments& p, int bin, Share share) const {
    if (bin >= NEAR_BINS) return add_far(p.sums, p.bins, bin, share);
    const int at = bin * copies + copy;
    atomicAdd(counts + at, share.count);
    for (int i = 0; i < COLUMNS; ++i)
      add_exactly(totals + at * COLUMNS + i, errors + at * COLUMNS + i, share.totals[i]);
  }
  __device__ void finish(const Arguments& p) {
    __syncthreads();
    double* all_errors = p.sums + p.bins * COLUMNS;
    for (int to = threadIdx.x; to < NEAR_BINS / copies * COLUMNS; to += THREADS) {
      const int bin = to / COLUMNS, column = to % COLUMNS;
      double count = 0, total = 0, error = 0;
      for (int at = bin * copies; at < (bin + 1) * copies; ++at) {
        const double part = totals[at * COLUMNS + column];
        count += counts[at];
        error += errors[at * COLUMNS + column] + rounding_error(total, part);
        total += part;
      }
      if (column == 0 && count != 0) atomicAdd(all_errors + p.bins * COLUMNS + bin, count);
      if (total != 0) add_exactly(p.sums + to, all_errors + to, total);
      if (error != 0) atomicAdd(all_errors + to, error);
    }
  }
};
)";

/// For each panel, a block first works out where the rows start and what the tables hold. A thread then loads
/// several elements before it stores any, so that their trips to memory overlap.
constexpr const char* kernel = R"(
extern "C" __global__ void __launch_bounds__(THREADS) formula(const __grid_constant__ Arguments p) {
  __shared__ Panel panel;
  Gatherer gatherer(p);
  for (Index number = blockIdx.x; number < p.panels; number += gridDim.x) {
    const Index row = number / p.panels_across * p.height, column = number % p.panels_across * p.width;
    const int width = min(p.width, p.count[0] - column), height = min(p.height, p.rows - row);
    __syncthreads();
    for (int entry = threadIdx.x; entry < (HAS_TABLES ? max(width, height) : height); entry += THREADS) {
      Index rest = row + entry;
      char* starts[ARRAYS];
      for (int i = 0; i < ARRAYS; ++i) starts[i] = p.data[i];
#pragma unroll 1
      for (int loop = 0; loop < (entry < height ? p.depth : 1); ++loop) {
        Index index = column;
        if (loop > 0) index = rest % p.count[loop], rest /= p.count[loop];
        for (int i = 0; i < ARRAYS; ++i) starts[i] += index * p.strides[i][loop];
        fill_tables(p, panel, loop, entry, p.first[loop] + index + (loop == 0 ? entry : 0));
      }
      for (int i = 0; i < ARRAYS; ++i) panel.starts[i][entry] = starts[i];
    }
    __syncthreads();
    for (unsigned first = threadIdx.x; first < p.width * height; first += BATCH * THREADS) {
      Loaded loaded[BATCH];
      int rows[BATCH], columns[BATCH];
#pragma unroll
      for (int i = 0; i < BATCH; ++i) {
        const unsigned element = first + i * THREADS;
        rows[i] = (Bits)element * (unsigned)p.inverse_width >> 31;
        columns[i] = element - rows[i] * (int)p.width;
        if (rows[i] < height && columns[i] < width) load(p, panel, rows[i], columns[i], loaded[i]);
      }
#pragma unroll
      for (int i = 0; i < BATCH; ++i) {
        if (rows[i] < height && columns[i] < width) compute(p, panel, rows[i], columns[i], loaded[i], gatherer);
      }
    }
  }
  gatherer.finish(p);
}
)";

}  // namespace bigfft::detail::expr::parts
