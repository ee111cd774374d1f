#pragma once

#include "harness.hpp"

// The baselines for a forward complex64 transform from one host array to another.
namespace bigfft::bench {

using Transform = std::function<void()>;

/// Upload, one cuFFT plan with as much of the card as it likes, download.
Transform plan_cufft(const Shape& shape, void* input, void* output);
/// FFTW's own threaded plan. Measuring it overwrites both arrays.
Transform plan_fftw(const Shape& shape, void* input, void* output, int threads, double plan_seconds);

}  // namespace bigfft::bench
