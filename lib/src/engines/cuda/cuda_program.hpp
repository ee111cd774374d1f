#pragma once

#include "engines/cuda/gpu.hpp"

namespace bigfft::detail {

/// Runs the pass's list of launches on each tile. It compiles its kernels on the threads.
std::unique_ptr<Program> make_cuda_program(Gpu& gpu, const Pass& pass, ThreadPool& threads);

}  // namespace bigfft::detail
