#include "engines/cuda/fft_plans.hpp"

#include <cufftXt.h>
#include <fmt/format.h>

namespace bigfft::detail {
namespace {

void check_cufft(cufftResult status, std::string_view action) {
  if (status == CUFFT_SUCCESS) return;
  if (status == CUFFT_ALLOC_FAILED) {
    throw OutOfMemory(
        fmt::format("cuFFT found no GPU memory to {}; free some, or lower the device budget", action));
  }
  throw Error(fmt::format("cuFFT could not {} (cufftResult {})", action, static_cast<int>(status)));
}

cufftType cufft_type(const LineBatch& batch) {
  const bool wide = is_double(batch.from);
  if (!is_complex(batch.from)) return wide ? CUFFT_D2Z : CUFFT_R2C;
  if (!is_complex(batch.to)) return wide ? CUFFT_Z2D : CUFFT_C2R;
  return wide ? CUFFT_Z2Z : CUFFT_C2C;
}

}  // namespace

FftPlan::Handle::Handle() { check_cufft(cufftCreate(&value), "create a plan"); }

FftPlan::FftPlan(const LineBatch& batch, cudaStream_t stream) : batch_(batch) {
  const std::string action = fmt::format("plan {} transforms of length {}", batch.lines, batch.length);
  long long length = batch.length;
  long long from_pitch = batch.pitch(batch.from);
  long long to_pitch = batch.pitch(batch.to);
  std::size_t workspace = 0;
  check_cufft(cufftSetAutoAllocation(handle_.value, 0), action);
  check_cufft(cufftMakePlanMany64(handle_.value, 1, &length, &from_pitch, 1, from_pitch, &to_pitch, 1,
                                  to_pitch, cufft_type(batch), batch.lines, &workspace),
              action);
  check_cufft(cufftSetStream(handle_.value, stream), action);
  workspace_bytes_ = static_cast<Index>(workspace);
}

void FftPlan::run(std::byte* from, std::byte* to, Direction direction, std::byte* workspace) const {
  // Bound every time, since the arena moves when it grows.
  if (workspace_bytes_ > 0) check_cufft(cufftSetWorkArea(handle_.value, workspace), "set the workspace");
  check_cufft(
      cufftXtExec(handle_.value, from, to, direction == Direction::forward ? CUFFT_FORWARD : CUFFT_INVERSE),
      "transform a tile");
}

std::shared_ptr<FftPlan> FftPlans::get(const LineBatch& batch) {
  std::shared_ptr<FftPlan> plan = plans_[batch].lock();
  if (!plan) plans_[batch] = plan = std::make_shared<FftPlan>(batch, stream_);
  return plan;
}

Index FftPlans::workspace_bytes(const LineBatch& batch) {
  if (batch.length == 1) return 0;
  if (!has_tried(batch)) {
    const Index bytes = trials_.emplace_back(get(batch))->workspace_bytes();
    workspaces_[batch] = bytes;
  }
  return workspaces_[batch];
}

}  // namespace bigfft::detail
