#pragma once

#include <memory>

#include <bigfft/errors.hpp>
#include <bigfft/task.hpp>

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
  Shape strides{};     ///< In elements, with defaults and padded rows spelt out.
  std::string name{};  ///< In a program, the one that its text uses.
  bool is_spectrum = false;
};

/// The arguments of an execution.
struct PlanArrays {
  std::vector<ArrayLayout> inputs{};
  std::vector<ArrayLayout> outputs{};
};

/// What a task takes and gives, before anything is planned.
struct Outline {
  PlanArrays arrays{};     ///< Without strides.
  bool must_wait = false;  ///< It sums over an array or checks its input's values, which `enqueue` cannot do.
};
BIGFFT_API Outline outline(const Task& task);

/// A task whose memory is reserved, in one process or across ranks. It keeps its context's memory alive.
class BIGFFT_API Plan {
 public:
  /// Takes one pointer or store for each of the plan's `arrays`. An output may be one of the inputs;
  /// otherwise it overlaps no other array. Complete on return, and ordered after all work already queued on
  /// the GPU. Plans of one context may be called from any thread; they run one at a time.
  Report execute(const std::vector<Input>& inputs, const std::vector<Output>& outputs,
                 const Monitor& monitor = {}) const;
  Report execute(Input input, Output output, const Monitor& monitor = {}) const {
    return execute({input}, {output}, monitor);
  }
  /// For a plan that is `on_device` and sums over no array: queues the work on a `cudaStream_t` and returns.
  /// The context orders the work of its plans across streams wherever they share memory.
  void enqueue(const std::vector<Input>& inputs, const std::vector<Output>& outputs, void* stream) const;
  void enqueue(Input input, Output output, void* stream) const { enqueue({input}, {output}, stream); }
  // Without these two, a list of one array in braces would be ambiguous.
  Report execute(std::initializer_list<Input> inputs, std::initializer_list<Output> outputs,
                 const Monitor& monitor = {}) const {
    return execute(std::vector(inputs), std::vector(outputs), monitor);
  }
  void enqueue(std::initializer_list<Input> inputs, std::initializer_list<Output> outputs,
               void* stream) const {
    enqueue(std::vector(inputs), std::vector(outputs), stream);
  }

  /// The same plan with new values for some of a program's numbers. Nothing is planned or compiled, and this
  /// plan keeps its own. Throws InvalidArgument for a number that the steps depend on, such as an index.
  Plan with(const Numbers& numbers) const;

  /// For an operation on a field: the forward transform of that field. Empty for a sequence or a pipeline.
  const Problem& problem() const;
  const Report& report() const;
  const PlanArrays& arrays() const;
  /// Whether an execution's report has results.
  bool has_results() const;
  /// The part that this rank holds of the first input, and of the first output.
  const Box& input_box() const { return arrays().inputs.at(0).box; }
  const Box& output_box() const { return arrays().outputs.at(0).box; }

 protected:
  explicit Plan(std::shared_ptr<detail::ArrayPlan> plan) : plan_(std::move(plan)) {}

 private:
  friend class Context;
  std::shared_ptr<detail::ArrayPlan> plan_;
  Numbers changed_;
};

using PipelinePlan = Plan;

/// A plan of `Shells` that returns its results as a struct.
struct SpectrumPlan : Plan {
  explicit SpectrumPlan(Plan plan) : Plan(std::move(plan)) {}

  PowerSpectrum execute(Input input, const Monitor& monitor = {}) const {
    return PowerSpectrum::from(Plan::execute({input}, {}, monitor).results);
  }
  /// For `Shells::paired`.
  PowerSpectrum execute_pair(Input first, Input second, const Monitor& monitor = {}) const {
    return PowerSpectrum::from(Plan::execute({first, second}, {}, monitor).results);
  }
};

/// A plan of a `Correlation` that returns its results as a struct.
struct CorrelationPlan : Plan {
  explicit CorrelationPlan(Plan plan) : Plan(std::move(plan)) {}

  /// The two inputs may be one array.
  Peak execute(Input first, Input second, Output output, const Monitor& monitor = {}) const {
    return Peak::from(Plan::execute({first, second}, {output}, monitor).results);
  }
};

/// Owns the tile buffers and the one workspace that all its plans share. Copies refer to the same memory,
/// which is freed with the last copy or plan.
class BIGFFT_API Context {
 public:
  explicit Context(const Options& options = {});

  Plan plan(const Task& task);
  Plan plan(const Problem& problem) { return plan(Task(problem)); }
  Plan plan(const Field& field, const Operation& operation) { return plan(Task(field, operation)); }
  Plan plan(const Pipeline& pipeline, const PipelineStrides& strides = {}) {
    return plan(Task(pipeline, strides));
  }
  Plan plan_sequence(const Sequence& sequence) { return plan(Task(sequence)); }
  SpectrumPlan plan_spectrum(const Field& field, const Shells& shells = {}) {
    return SpectrumPlan(plan(field, shells));
  }
  CorrelationPlan plan_correlation(const Field& field, const Correlation& correlation = {}) {
    return CorrelationPlan(plan(field, correlation));
  }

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
BIGFFT_API Report estimate(const Task& task, const Options& options = {});
inline Report estimate(const Problem& problem, const Options& options = {}) {
  return estimate(Task(problem), options);
}
inline Report estimate(const Field& field, const Operation& operation, const Options& options = {}) {
  return estimate(Task(field, operation), options);
}
inline Report estimate_spectrum(const Field& field, const Shells& shells, const Options& options = {}) {
  return estimate(field, shells, options);
}
inline Report estimate_correlation(const Field& field, const Correlation& correlation,
                                   const Options& options = {}) {
  return estimate(field, correlation, options);
}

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
