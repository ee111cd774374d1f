#pragma once

#include <cufft.h>

#include <map>
#include <string>

#include "engines/cuda/fft_shape.hpp"
#include "engines/cuda/runtime.hpp"

namespace bigfft::detail {

/// A cuFFT plan with no workspace of its own.
class FftPlan {
 public:
  explicit FftPlan(const FftShape& shape);

  Index workspace_bytes() const { return workspace_bytes_; }
  /// Transforms one batch. A real inverse destroys `from`.
  void run(std::byte* from, std::byte* to, Direction direction, std::byte* workspace,
           cudaStream_t stream) const;

 private:
  struct Handle {
    Handle();
    ~Handle() { cufftDestroy(value); }
    Handle(const Handle&) = delete;
    Handle& operator=(const Handle&) = delete;
    cufftHandle value = 0;
  };

  Handle handle_;
  Index workspace_bytes_ = 0;
};

/// Shares plans between passes and jobs. A workspace's size comes from making the plan, so the planner's
/// trials are kept until it has chosen.
class FftPlans {
 public:
  std::shared_ptr<FftPlan> get(const FftShape& shape);
  Index workspace_bytes(const FftShape& shape);
  bool has_tried(const FftShape& shape) const { return workspaces_.contains(shape); }
  void drop_trials() {
    trials_.clear();
    refusals_.clear();
  }

 private:
  std::map<FftShape, std::weak_ptr<FftPlan>> plans_;
  std::map<FftShape, Index> workspaces_;
  std::vector<std::shared_ptr<FftPlan>> trials_;
  std::map<FftShape, std::string> refusals_;  ///< The planner may ask for one shape many times.
};

}  // namespace bigfft::detail
