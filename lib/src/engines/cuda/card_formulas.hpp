#pragma once

#include "engines/cuda/gpu.hpp"
#include "expr/cuda/kernel.hpp"

namespace bigfft::detail {

/// The kernels of a pass's pointwise steps and reductions, with a sweep's sums in device memory.
class CardFormulas {
 public:
  /// Compiles and loads them on the current GPU.
  CardFormulas(const Gpu& gpu, const Job& job);

  /// As a Program's. `memory` has the job's `card_sums_bytes`.
  void begin(std::byte* memory, std::span<double> numbers);
  /// `views` has one for each array of the job. An output may be the very memory of an input.
  void queue(int step, const std::vector<View>& views) const;
  void end() const;

 private:
  struct Formula {
    expr::Kernel kernel;
    CompiledKernel code;
    Index sums_at = 0;
  };

  const Gpu& gpu_;
  const Job& job_;
  std::vector<std::optional<Formula>> formulas_;  ///< For each step. A copy needs none.
  double* sums_ = nullptr;
  std::span<double> numbers_;
};

}  // namespace bigfft::detail
