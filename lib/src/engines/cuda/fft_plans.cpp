#include "engines/cuda/fft_plans.hpp"

#include <cufftXt.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <bigfft/errors.hpp>

namespace bigfft::detail {
namespace {

void check_cufft(cufftResult status, std::string_view action) {
  if (status == CUFFT_SUCCESS) return;
  cudaGetLastError();
  if (status == CUFFT_ALLOC_FAILED) {
    throw OutOfMemory(
        fmt::format("cuFFT found no GPU memory to {}; free some, or lower the device budget", action));
  }
  throw Error(fmt::format("cuFFT could not {} (cufftResult {})", action, static_cast<int>(status)));
}

cufftType cufft_type(const FftShape& shape) {
  const bool wide = is_double(shape.from.type);
  if (!is_complex(shape.from.type)) return wide ? CUFFT_D2Z : CUFFT_R2C;
  if (!is_complex(shape.to.type)) return wide ? CUFFT_Z2D : CUFFT_C2R;
  return wide ? CUFFT_Z2Z : CUFFT_C2C;
}

}  // namespace

FftPlan::Handle::Handle() { check_cufft(cufftCreate(&value), "create a plan"); }

FftPlan::FftPlan(const FftShape& shape) {
  const std::string action =
      fmt::format("plan {} transforms of {}", shape.batch, fmt::join(shape.lengths, "x"));
  auto [lengths, batch, from, to] = shape;
  std::size_t workspace = 0;
  check_cufft(cufftSetAutoAllocation(handle_.value, 0), action);
  check_cufft(cufftMakePlanMany64(handle_.value, static_cast<int>(lengths.size()), lengths.data(),
                                  from.embedding.data(), from.stride, from.distance, to.embedding.data(),
                                  to.stride, to.distance, cufft_type(shape), batch, &workspace),
              action);
  workspace_bytes_ = static_cast<Index>(workspace);
}

void FftPlan::run(std::byte* from, std::byte* to, Direction direction, std::byte* workspace,
                  cudaStream_t stream) const {
  check_cufft(cufftSetStream(handle_.value, stream), "set the stream");
  // Bound every time, since the arena moves when it grows.
  if (workspace_bytes_ > 0) check_cufft(cufftSetWorkArea(handle_.value, workspace), "set the workspace");
  check_cufft(
      cufftXtExec(handle_.value, from, to, direction == Direction::forward ? CUFFT_FORWARD : CUFFT_INVERSE),
      "transform a tile");
}

std::shared_ptr<FftPlan> FftPlans::get(const FftShape& shape) {
  std::shared_ptr<FftPlan> plan = plans_[shape].lock();
  if (plan) return plan;
  if (const auto refused = refusals_.find(shape); refused != refusals_.end()) throw Error(refused->second);
  try {
    plans_[shape] = plan = std::make_shared<FftPlan>(shape);
  } catch (const OutOfMemory&) {
    throw;
  } catch (const Error& refusal) {
    refusals_[shape] = refusal.what();
    throw;
  }
  return plan;
}

Index FftPlans::workspace_bytes(const FftShape& shape) {
  if (!has_tried(shape)) {
    const Index bytes = trials_.emplace_back(get(shape))->workspace_bytes();
    workspaces_[shape] = bytes;
  }
  return workspaces_[shape];
}

}  // namespace bigfft::detail
