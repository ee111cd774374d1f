#pragma once

#include "engines/cuda/fft_plans.hpp"
#include "engines/cuda/link.hpp"
#include "engines/engine.hpp"

namespace bigfft::detail {

/// What the programs of one engine share.
struct Gpu {
  int number;
  Stream compute{};
  std::mutex compute_mutex{};
  FftPlans plans{compute};
  std::unique_ptr<Link> link{};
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

std::unique_ptr<Program> make_cuda_program(Gpu& gpu, const Pass& pass);

}  // namespace bigfft::detail
