#pragma once

#include "in_core.hpp"
#include "support/block.hpp"
#include "support/separable.hpp"

namespace bigfft::bench {

/// Times jobs on arrays in memory. Large arrays take seconds to allocate, so all jobs share them.
class ArrayBench {
 public:
  explicit ArrayBench(const Settings& settings) : settings_(settings) {}

  Measurement transform(const Problem& problem, const Options& options, Place place);
  /// For an array that fills the host's memory: the only one, and filled again for each run.
  Measurement transform_in_place(const Problem& problem, const Options& options);
  Measurement cufft(const Problem& problem, Place place);
  /// On pageable arrays, which it pins for the time of each call.
  Measurement cufft_registering(const Problem& problem);
  Measurement fftw(const Problem& problem, int threads);

  /// These take a cube of float32.
  Measurement gaussian_filter(const Shape& shape, const Options& options, Place place = Place::pinned,
                              bool from_uint16 = false);
  Measurement power_spectrum(const Shape& shape, const Options& options, Place place = Place::pinned);
  Measurement convolution(const Shape& shape, const Options& options, Place place);

  enum class Role { input, output };
  const Block& block(Place place, Role role, Index bytes);
  void release_arrays() { blocks_.clear(); }

  /// An input and the output that it must give.
  struct Job {
    Separable input;
    Type input_type;
    Separable output;
    Type output_type;
  };
  /// Makes a plan for two arrays, and returns a run of it.
  using Planner = std::function<std::function<Report()>(void*, void*)>;
  Measurement measure(const std::string& name, const Job& job, Place place, const Planner& planner);

  static Job job_of(const Problem& problem);

 private:
  const Settings& settings_;
  std::map<std::pair<Place, Role>, Block> blocks_;
};

}  // namespace bigfft::bench
