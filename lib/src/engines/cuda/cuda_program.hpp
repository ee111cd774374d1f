#pragma once

#include "engines/cuda/gpu.hpp"

namespace bigfft::detail {

/// Takes tiles through the lanes' slots, with uploads, work and downloads overlapped.
std::unique_ptr<Program> make_cuda_program(Gpu& gpu, const Pass& pass);
/// For a pass that `is_scripted`.
std::unique_ptr<Program> make_script_program(Gpu& gpu, const Pass& pass);

}  // namespace bigfft::detail
