#pragma once

#include "convert.hpp"

namespace bigfft::python {

/// Makes a pipeline from the steps of `_jobs.py`, which number arrays in the order in which they are made.
/// It borrows their functions.
class PipelineBuilder {
 public:
  explicit PipelineBuilder(nb::handle grid);
  void add(nb::handle step);
  const Pipeline& pipeline() const { return pipeline_; }

 private:
  Pipeline pipeline_;
  std::vector<Pipeline::Array> arrays_;
};

Pipeline to_pipeline(nb::handle job);
PipelineStrides to_strides(nb::handle job);

}  // namespace bigfft::python
