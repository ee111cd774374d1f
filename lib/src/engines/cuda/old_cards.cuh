#pragma once

// What the kernels use, and cards before Volta lack. The build includes this ahead of each.

#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 700
#undef __grid_constant__
#define __grid_constant__
#endif

#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 600
__device__ inline double atomicAdd(double* total, double value) {
  auto* bits = reinterpret_cast<unsigned long long*>(total);
  for (unsigned long long seen = *bits;;) {
    const double before = __longlong_as_double(seen);
    const unsigned long long found = atomicCAS(bits, seen, __double_as_longlong(before + value));
    if (found == seen) return before;
    seen = found;
  }
}
#endif
