#pragma once

// What the kernels use, and cards before Volta lack. The build includes this ahead of each.

#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 700
#undef __grid_constant__
#define __grid_constant__
#endif
