#pragma once

#include "engines/cuda/fft_shape.hpp"
#include "engines/cuda/lowering/sweeps.hpp"
#include "schedule/setting.hpp"

// The GPU engine as the planner sees it. No CUDA is needed here, so that any build can plan for a GPU.
namespace bigfft::detail {

EngineModel cuda_model(const WorkspaceQuery& workspace, const LineRules& rules = {});
/// With an upper bound for the workspace in place of cuFFT's answer.
EngineModel cuda_model_without_gpu();

}  // namespace bigfft::detail
