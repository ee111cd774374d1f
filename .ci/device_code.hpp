#pragma once

// What nvcc provides to device code, so that clang-tidy can read a .cu file as C++.
#define __grid_constant__
void __syncthreads();
template <class T>
T atomicAdd(T* sum, T value);
