#pragma once

#include "engines/cuda/fft_plans.hpp"
#include "engines/cuda/link.hpp"
#include "engines/cuda/lowering/sweeps.hpp"
#include "engines/engine.hpp"

namespace bigfft::detail {

/// What the programs of one engine share.
struct Gpu {
  int number;
  LineRules line_rules;
  Stream compute{};
  cudaStream_t stream = compute;  ///< For the steps: the caller's, while it only queues them.
  bool queueing = false;
  std::mutex compute_mutex{};
  FftPlans plans{};
  std::unique_ptr<Link> link{};  ///< Made for the first pass on host arrays.
  Index overhead_bytes = 0;

  /// Counts what `work` takes of the GPU's memory as overhead.
  template <class Work>
  void charge(const Work& work) {
    const OnDevice on(number);
    const Index before = free_device_memory();
    work();
    overhead_bytes = std::max<Index>(0, overhead_bytes + before - free_device_memory());
  }
};

}  // namespace bigfft::detail
