#pragma once

#include "array_bench.hpp"

namespace bigfft::bench {

std::vector<Case> array_cases(const Settings& settings, ArrayBench& arrays);
std::vector<Case> shape_cases(const Settings& settings, ArrayBench& arrays);
std::vector<Case> pipeline_cases(const Settings& settings, ArrayBench& arrays);
std::vector<Case> program_cases(const Settings& settings, ArrayBench& arrays);
std::vector<Case> solver_cases(const Settings& settings, ArrayBench& arrays);
std::vector<Case> imaging_cases(const Settings& settings, ArrayBench& arrays);
std::vector<Case> card_cases(const Settings& settings, ArrayBench& arrays);
std::vector<Case> deconvolution_cases(const Settings& settings, ArrayBench& arrays);
std::vector<Case> file_cases(const Settings& settings);

/// A DCT-II of float32.
ArrayBench::Job cosine_job(const Shape& shape);
/// Two waves that are periodic and also have no slope at the walls, each times gain(its |f|^2).
ArrayBench::Job two_waves_job(const Shape& shape, Type type, const std::function<double(double)>& gain);
double poisson_gain(double squared_frequency);

/// A unit of charge in a Gaussian cloud, near the middle of a cube of float32.
struct Cloud {
  Index n;

  Separable density() const;
  /// Of its potential in free space, in host memory.
  double error_of(const void* potential) const;
};

}  // namespace bigfft::bench
