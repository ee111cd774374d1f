#pragma once

#include "support/arena.hpp"

// Defined in every build; one without CUDA has no GPUs.
namespace bigfft::detail {

int count_gpus();
/// Why there are none, in CUDA's words if the build has it.
std::string why_no_gpu();

// These need a GPU.
int current_gpu();
/// For each of the processes that share the GPU.
Index default_gpu_budget(int gpu, Index processes = 1);
/// Whether its memory is the host's.
bool is_integrated(int gpu);
/// Differs between the GPUs of a node, whatever number each process knows them by.
std::string gpu_identity(int gpu);
Buffer pinned(const Buffer& memory, Index bytes);

}  // namespace bigfft::detail
