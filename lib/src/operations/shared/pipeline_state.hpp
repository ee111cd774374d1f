#pragma once

#include "job/job.hpp"

namespace bigfft::detail {

/// A caller's pipeline as it has been built so far.
struct PipelineState {
  Grid grid{};
  std::vector<Transform> forward{};
  Job job{};
  std::vector<bool> input_is_spectrum{};
  std::vector<bool> output_is_spectrum{};
  int steps = 0;  ///< As the caller counts them.
  int arrays = 0;

  static const PipelineState& of(const Pipeline& pipeline) { return *pipeline.state_; }
};

}  // namespace bigfft::detail
