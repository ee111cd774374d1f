#pragma once

#include "harness.hpp"

// The baselines for a transform from one dense array to another.
namespace bigfft::bench {

using Transform = std::function<void()>;

/// One cuFFT plan with as much of the card as it likes: only queued if the arrays are `on_card`, and
/// otherwise between an upload and a download.
Transform plan_cufft(const Problem& problem, void* input, void* output, bool on_card);
/// FFTW's own threaded forward plan in single precision, of a DFT or of `dct2` on all axes. Measuring it
/// overwrites both arrays.
Transform plan_fftw(const Problem& problem, void* input, void* output, int threads, double plan_seconds);

}  // namespace bigfft::bench
