#pragma once

#include <memory>

#include <bigfft/errors.hpp>
#include <bigfft/pipeline.hpp>
#include <bigfft/problem.hpp>
#include <bigfft/spectral.hpp>
#include <bigfft/types.hpp>

namespace bigfft {

namespace detail {
class Resources;
class ArrayPlan;
struct Access;
}  // namespace detail

/// How an array that a plan takes lies in memory; under MPI, this rank's part of it.
struct ArrayLayout {
  Type type = Type::complex64;
  Box box{};
  Shape strides{};  ///< In elements, with defaults and padded rows spelt out.
};

/// The arguments of an execution.
struct PlanArrays {
  std::vector<ArrayLayout> inputs{};
  std::vector<ArrayLayout> outputs{};
};

/// A transform or a fused operation whose memory is reserved. It keeps its context's memory alive.
class BIGFFT_API Plan {
 public:
  /// Complete on return, and ordered after all work already queued on the GPU. The arrays are the same or
  /// do not overlap. Plans of one context may be called from any thread; they run one at a time.
  Report execute(Input input, Output output, const Monitor& monitor = {}) const;
  /// For a plan that is `on_device`: queues the work on a `cudaStream_t` and returns. The context orders the
  /// work of its plans across streams wherever they share memory.
  void enqueue(Input input, Output output, void* stream) const;
  /// For a fused operation: the forward transform of its field. Empty for a `Sequence`.
  const Problem& problem() const;
  const Report& report() const;
  const PlanArrays& arrays() const;

 private:
  friend class Context;
  explicit Plan(std::shared_ptr<detail::ArrayPlan> plan) : plan_(std::move(plan)) {}
  std::shared_ptr<detail::ArrayPlan> plan_;
};

class BIGFFT_API SpectrumPlan {
 public:
  PowerSpectrum execute(Input input, const Monitor& monitor = {}) const;
  /// For `Shells::paired`.
  PowerSpectrum execute_pair(Input first, Input second, const Monitor& monitor = {}) const;
  const Report& report() const;
  const PlanArrays& arrays() const;

 private:
  friend class Context;
  explicit SpectrumPlan(std::shared_ptr<detail::ArrayPlan> plan) : plan_(std::move(plan)) {}
  std::shared_ptr<detail::ArrayPlan> plan_;
};

class BIGFFT_API CorrelationPlan {
 public:
  /// As `Plan::execute`. The two inputs may be one array.
  Peak execute(Input first, Input second, Output output, const Monitor& monitor = {}) const;
  const Report& report() const;
  const PlanArrays& arrays() const;

 private:
  friend class Context;
  explicit CorrelationPlan(std::shared_ptr<detail::ArrayPlan> plan) : plan_(std::move(plan)) {}
  std::shared_ptr<detail::ArrayPlan> plan_;
};

class BIGFFT_API PipelinePlan {
 public:
  /// As `Plan::execute`, with one pointer for each of the pipeline's inputs and outputs. An output may be one
  /// of the inputs; otherwise it overlaps no other array.
  Report execute(const std::vector<Input>& inputs, const std::vector<Output>& outputs,
                 const Monitor& monitor = {}) const;
  void enqueue(const std::vector<Input>& inputs, const std::vector<Output>& outputs, void* stream) const;
  const Report& report() const;
  const PlanArrays& arrays() const;

 private:
  friend class Context;
  explicit PipelinePlan(std::shared_ptr<detail::ArrayPlan> plan) : plan_(std::move(plan)) {}
  std::shared_ptr<detail::ArrayPlan> plan_;
};

/// Owns the tile buffers and the one workspace that all its plans share. Copies refer to the same memory,
/// which is freed with the last copy or plan.
class BIGFFT_API Context {
 public:
  explicit Context(const Options& options = {});

  Plan plan(const Problem& problem);
  Plan plan(const Field& field, const Operation& operation);
  PipelinePlan plan(const Pipeline& pipeline, const PipelineStrides& strides = {});
  Plan plan_sequence(const Sequence& sequence);
  SpectrumPlan plan_spectrum(const Field& field, const Shells& shells = {});
  CorrelationPlan plan_correlation(const Field& field, const Correlation& correlation = {});

  /// What the context holds: the largest need of the plans made so far, not the sum.
  Memory memory() const;
  /// The options with every default filled in.
  Options options() const;

 private:
  friend struct detail::Access;
  std::shared_ptr<detail::Resources> resources_;
};

/// The passes and memory of the plan that a context with these options would make. Allocates no buffers,
/// and works for `Backend::cuda` with no GPU present.
BIGFFT_API Report estimate(const Problem& problem, const Options& options = {});
BIGFFT_API Report estimate(const Field& field, const Operation& operation, const Options& options = {});
BIGFFT_API Report estimate(const Pipeline& pipeline, const Options& options = {});
BIGFFT_API Report estimate_spectrum(const Field& field, const Shells& shells, const Options& options = {});
BIGFFT_API Report estimate_correlation(const Field& field, const Correlation& correlation,
                                       const Options& options = {});

/// The schedule and its memory as lines of text.
BIGFFT_API std::string describe(const Report& report);

/// The nearest length at or above (below) `length` with no prime factor over 7.
BIGFFT_API Index next_fast_size(Index length);
BIGFFT_API Index previous_fast_size(Index length);

/// The GPUs that the CUDA back end can use: 0 without a driver, or in a build without CUDA.
BIGFFT_API int gpu_count();

/// Zeroed host memory that the GPU copies at the link's full speed. Without a GPU it is ordinary memory.
BIGFFT_API std::shared_ptr<void> allocate_pinned(Index bytes);

BIGFFT_API const char* version();

}  // namespace bigfft
