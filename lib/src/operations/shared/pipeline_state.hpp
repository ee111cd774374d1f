#pragma once

#include "job/job.hpp"

namespace bigfft::detail {

/// What a `Pipeline::Array` stands for.
struct PipelineValue {
  expr::Expr element{};
  bool is_spectrum = false;
  bool is_condition = false;
  int array = -1;  ///< The job's array that holds it. A formula has none until a step needs one.
};

/// A caller's pipeline as it has been built so far.
struct PipelineState {
  Grid grid{};
  std::vector<Transform> forward{};
  Job job{};
  std::vector<PipelineValue> values{};
  std::vector<bool> input_is_spectrum{};
  std::vector<bool> output_is_spectrum{};
  int steps = 0;  ///< As the caller counts them.
  int arrays = 0;
  int formulas = 0;

  static const PipelineState& of(const Pipeline& pipeline) { return *pipeline.state_; }
};

}  // namespace bigfft::detail
