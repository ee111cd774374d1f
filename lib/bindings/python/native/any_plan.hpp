#pragma once

#include <bigfft/bigfft.hpp>

/// What the two native modules share. The MPI one only makes plans, and knows nothing of Python's objects.
namespace bigfft::python {

struct Fused {
  Field field;
  Operation operation;
};

struct Spectrum {
  Field field;
  Shells shells;
};

struct CorrelationJob {
  Field field;
  Correlation correlation;
};

struct PipelineJob {
  Pipeline pipeline;
  PipelineStrides strides;
};

using Job = std::variant<Problem, Sequence, Fused, Spectrum, CorrelationJob, PipelineJob>;

template <class... Cases>
struct Overloaded : Cases... {
  using Cases::operator()...;
};
template <class... Cases>
Overloaded(Cases...) -> Overloaded<Cases...>;

using Inputs = std::vector<Input>;
using Outputs = std::vector<Output>;

/// What an execution gives besides its outputs.
using Finding = std::variant<std::monostate, PowerSpectrum, Peak>;

/// A plan of any kind, for one process or many.
struct AnyPlan {
  Report report;
  PlanArrays arrays;
  std::function<Finding(const Inputs&, const Outputs&, const Monitor&)> execute{};
  std::function<void(const Inputs&, const Outputs&, void*)> enqueue{};
};

template <class Made>
AnyPlan any_plan(const Made& plan) {
  AnyPlan any{plan.report(), plan.arrays()};
  any.execute = [plan](const Inputs& in, [[maybe_unused]] const Outputs& out, const Monitor& monitor) {
    Finding found;
    if constexpr (requires { plan.execute(in, out, monitor); }) {
      plan.execute(in, out, monitor);
    } else if constexpr (requires { plan.execute(in[0], out[0], monitor); }) {
      plan.execute(in.at(0), out.at(0), monitor);
    } else if constexpr (requires { plan.execute(in[0], in[1], out[0], monitor); }) {
      found = plan.execute(in.at(0), in.at(1), out.at(0), monitor);
    } else {
      found = in.size() == 2 ? plan.execute_pair(in[0], in[1], monitor) : plan.execute(in.at(0), monitor);
    }
    return found;
  };
  if constexpr (std::is_same_v<Made, PipelinePlan>) {
    any.enqueue = [plan](const Inputs& in, const Outputs& out, void* stream) {
      plan.enqueue(in, out, stream);
    };
  } else if constexpr (std::is_same_v<Made, Plan>) {
    any.enqueue = [plan](const Inputs& in, const Outputs& out, void* stream) {
      plan.enqueue(in.at(0), out.at(0), stream);
    };
  }
  return any;
}

/// A rank's boxes of the input and the output or, for a pipeline, of the fields and the spectra.
struct RankBoxes {
  std::optional<Box> first;
  std::optional<Box> second;
  bool transposed = false;
};

/// The contents of the capsule `bigfft._native_mpi.calls`. Communicators are Fortran's handles.
struct MpiCalls {
  static constexpr const char* name = "bigfft._native_mpi.calls";

  Options (*share_node)(int communicator, const Options& options);
  AnyPlan (*plan)(Context& context, int communicator, const Job& job, const RankBoxes& boxes);
  Box (*slab)(const Shape& shape, int rank, int ranks, int axis);
  Box (*pencil)(const Shape& shape, int rank, int ranks, int axis, int rows);
};

}  // namespace bigfft::python
