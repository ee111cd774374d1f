#pragma once

#include <cuda_runtime.h>
#include <device_launch_parameters.h>

#include <cmath>

// What nvcc provides to device code, so that clang-tidy can read a .cu file as C++.
#define __grid_constant__
void __syncthreads();
template <class T>
T atomicAdd(T* sum, T value);
template <class T>
T min(T a, T b);
template <class T>
T max(T a, T b);
double norm3d(double x, double y, double z);
// tidy.py writes this for the brackets of a launch.
void launch_shape(dim3 grid, dim3 block);
