#pragma once

// The fixed parts of a line kernel's CUDA source. The constants in capitals are written for each kernel.
namespace bigfft::detail::lines::parts {

constexpr const char* declarations = R"(
typedef Pair<Real> Complex;
struct Sums { double* sums; Index bins, has_edges; };
// Lines are numbered through the other axes. Along the first, `padded` numbers stand for `count[0]` lines.
struct Arguments {
  struct { char* data; Index along, across[AXES]; } arrays[ARRAYS];
  Index count[AXES], padded, blocks;
  Sums sums[REDUCTIONS];
  double numbers[NUMBERS];
};
extern __shared__ Pair<double> shared[];

// Single instructions, which a compiler for another processor must supply.
#ifdef __CUDACC__
__device__ __forceinline__ char* stepped(char* at, int index, int stride) {
  asm("mad.wide.s32 %0, %1, %2, %0;" : "+l"(at) : "r"(index), "r"(stride));
  __builtin_assume(__isGlobal(at));
  return at;
}
__device__ __forceinline__ float rough_reciprocal(float x) {
  asm("rcp.approx.ftz.f32 %0, %0;" : "+f"(x));
  return x;
}
__device__ __forceinline__ double rough_reciprocal(double x) {
  asm("rcp.approx.ftz.f64 %0, %0;" : "+d"(x));
  return x;
}
#endif
__device__ __forceinline__ char* stepped(char* at, int index, Index stride) { return at + index * stride; }

// CUDA's own division branches for extreme values, so that a thread's divisions cannot overlap. These two scale
// by about 1 / sqrt(b), which keeps every step in range. A zero, an infinity or a NaN needs no refining.
__device__ __forceinline__ float quotient(float a, float b) {
  const float scale = __int_as_float(0x5f000000 - (__float_as_int(b) >> 1 & 0x3f800000));
  a *= scale, b *= scale;
  const float reciprocal = rough_reciprocal(b), rough = a * reciprocal;
  const float refined = fma(fma(-b, rough, a), reciprocal, rough);
  return fabs(refined) > 0 ? refined : rough;
}
__device__ __forceinline__ double quotient(double a, double b) {
  const double scale = __hiloint2double(0x5fe00000 - (__double2hiint(b) >> 1 & 0x3ff00000), 0);
  a *= scale, b *= scale;
  const double reciprocal = rough_reciprocal(b), rough = a * reciprocal, miss = fma(-b, reciprocal, 1.0);
  const double better = fma(rough, fma(miss, miss, miss), rough);
  const double refined = fma(fma(-b, better, a), reciprocal, better);
  return fabs(refined) > 0 ? refined : rough;
}

template <class T> __device__ __forceinline__ T load(const char* at) { return *(const T*)at; }
#if defined(__CUDACC__) && __CUDA_ARCH__ >= 750 && FETCHES_AHEAD
// The next block wants the rest of these 128 bytes.
template <> __device__ __forceinline__ float load<float>(const char* at) {
  float value;
  asm volatile("ld.global.L2::128B.f32 %0, [%1];" : "=f"(value) : "l"(at));
  return value;
}
template <> __device__ __forceinline__ Pair<float> load<Pair<float>>(const char* at) {
  Pair<float> value;
  asm volatile("ld.global.L2::128B.v2.f32 {%0, %1}, [%2];" : "=f"(value.real), "=f"(value.imaginary) : "l"(at));
  return value;
}
#endif
template <class T> __device__ __forceinline__ void store(char* at, T value) { *(T*)at = value; }
__device__ __forceinline__ Complex load_parts(const char* at) {
  return Complex{load<Real>(at), load<Real>(at + sizeof(Real))};
}
__device__ __forceinline__ void store_parts(char* at, Complex value) {
  store(at, value.real), store(at + sizeof(Real), value.imaginary);
}
)";

/// A thread with no line of its own repeats another's work, but for the stores and the sums.
constexpr const char* line_of_thread = R"(
unsigned rest = block * LINES + w;
int at[AXES];
bool active = true;
#pragma unroll
for (int axis = 0; axis < AXES; ++axis) {
  const unsigned span = axis == 0 ? p.padded : p.count[axis], last = p.count[axis] - 1;
  const unsigned outer = axis + 1 < AXES ? rest / span : 0, index = rest - outer * span;
  active &= index <= last;
  at[axis] = index <= last ? index : last;
  rest = outer;
}
char* start[ARRAYS];
#pragma unroll
for (int i = 0; i < ARRAYS; ++i) {
  start[i] = p.arrays[i].data;
#pragma unroll
  for (int axis = 0; axis < AXES; ++axis) start[i] += at[axis] * p.arrays[i].across[axis];
})";

/// Adds up a thread's consecutive elements while they fall in one bin, to spare the atomic additions.
constexpr const char* bin_run = R"(
struct Run {
  const Gatherer& gatherer;
  int bin = -1;
  Share share = {};

  __device__ __forceinline__ void add(const Arguments& p, const double* results) {
    const int next = bin_of<HAS_EDGES>(p, results[0]);
    if (next != bin) finish(p), bin = next, share = {};
    share.count += (unsigned)results[1];
    for (int i = 0; i < COLUMNS; ++i) share.totals[i] += results[2 + i];
  }
  __device__ __forceinline__ void finish(const Arguments& p) {
    if (bin >= 0) gatherer.add_to(p, bin, share);
  }
};
)";

}  // namespace bigfft::detail::lines::parts
