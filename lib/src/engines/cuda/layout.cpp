#include "engines/cuda/layout.hpp"

#include "engines/cuda/lowering/lowered_pass.hpp"

namespace bigfft::detail {

EngineModel cuda_model(const WorkspaceQuery& workspace, const LineRules& rules) {
  const WorkspaceQuery nothing = [](const FftShape& /*shape*/) { return Index{0}; };
  return {.backend = Backend::cuda,
          .tuning = {.lanes = 3,
                     .small_tile = 2 * MiB,
                     .good_tile = 128 * MiB,
                     .good_run = 128 * KiB,
                     .good_tiles = 16},
          // A strided download is slower than a strided upload.
          .rates = {.read = {47e9, 2.5e-8},
                    .write = {47e9, 4e-8},
                    .step_bytes_per_second = 4e11,
                    .seconds_per_step = 1e-5,
                    .seconds_per_pass = 3e-4},
          .footprint =
              [=](const Pass& pass, bool exact) {
                return LoweredPass(pass, exact ? workspace : nothing, rules).footprint;
              },
          .has_card = true};
}

EngineModel cuda_model_without_gpu() {
  EngineModel model = cuda_model(workspace_bound);
  model.workspace_is_bound = true;
  return model;
}

}  // namespace bigfft::detail
