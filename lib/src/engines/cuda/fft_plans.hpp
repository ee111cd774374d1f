#pragma once

#include <cufft.h>

#include <map>

#include "engines/cuda/layout.hpp"
#include "engines/cuda/runtime.hpp"

namespace bigfft::detail {

/// A cuFFT plan with no workspace of its own.
class FftPlan {
 public:
  FftPlan(const LineBatch& batch, cudaStream_t stream);

  const LineBatch& batch() const { return batch_; }
  Index workspace_bytes() const { return workspace_bytes_; }
  /// Transforms one batch. A real plan destroys `from`, and a complex one may have `to == from`.
  void run(std::byte* from, std::byte* to, Direction direction, std::byte* workspace) const;

 private:
  struct Handle {
    Handle();
    ~Handle() { cufftDestroy(value); }
    Handle(const Handle&) = delete;
    Handle& operator=(const Handle&) = delete;
    cufftHandle value = 0;
  };

  LineBatch batch_;
  Handle handle_;
  Index workspace_bytes_ = 0;
};

/// Shares plans between passes and jobs. A workspace's size comes from making the plan, so the planner's
/// trials are kept until it has chosen.
class FftPlans {
 public:
  explicit FftPlans(cudaStream_t stream) : stream_(stream) {}

  std::shared_ptr<FftPlan> get(const LineBatch& batch);
  Index workspace_bytes(const LineBatch& batch);
  bool has_tried(const LineBatch& batch) const { return workspaces_.contains(batch); }
  void drop_trials() { trials_.clear(); }

 private:
  cudaStream_t stream_;
  std::map<LineBatch, std::weak_ptr<FftPlan>> plans_;
  std::map<LineBatch, Index> workspaces_;
  std::vector<std::shared_ptr<FftPlan>> trials_;
};

}  // namespace bigfft::detail
