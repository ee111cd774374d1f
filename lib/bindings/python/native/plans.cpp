// Contexts and plans, on bare addresses. The Python layer vouches for the arrays behind them.
#include <nanobind/stl/pair.h>
#include <unistd.h>

#include "any_plan.hpp"
#include "pipeline.hpp"

namespace bigfft::python {
namespace {

/// Owns an object whose destructor may wait for the library's threads.
template <class T>
class Held {
 public:
  explicit Held(T object) : object_(std::make_unique<T>(std::move(object))) {}
  Held(Held&&) noexcept = default;
  ~Held() {
    if (!object_) return;
    // A forked child has none of the threads, and a dismissed thread must not release the GIL.
    if (getpid() == process_ && !is_dismissed()) {
      const Counted call;
      without_gil([this] { object_.reset(); });
    } else {
      [[maybe_unused]] const T* abandoned = object_.release();
    }
  }
  T& operator*() const { return *object_; }
  T* operator->() const { return object_.get(); }

 private:
  std::unique_ptr<T> object_;
  pid_t process_ = getpid();
};

/// It borrows the job's functions.
Job to_any_job(nb::handle job) {
  if (is_a(job, "Problem")) return to_problem(job);
  if (is_a(job, "Sequence")) return to_sequence(job);
  if (is_a(job, "Pipeline")) return PipelineJob{to_pipeline(job), to_strides(job)};
  const Field field = to_field(job.attr("field"));
  if (is_a(job, "Correlation")) return CorrelationJob{field, {get<bool>(job, "phase")}};
  if (is_a(job, "Spectrum")) {
    return Spectrum{field,
                    {get<Index>(job, "bins"), window_in(job),
                     get<std::optional<double>>(job, "max_frequency"), get<bool>(job, "paired")}};
  }
  return Fused{field, to_operation(job.attr("operation"))};
}

AnyPlan plan_in(Context& context, const Job& job) {
  return std::visit(
      Overloaded{
          [&](const Sequence& sequence) { return any_plan(context.plan_sequence(sequence)); },
          [&](const Fused& fused) { return any_plan(context.plan(fused.field, fused.operation)); },
          [&](const Spectrum& spectrum) {
            return any_plan(context.plan_spectrum(spectrum.field, spectrum.shells));
          },
          [&](const CorrelationJob& pair) {
            return any_plan(context.plan_correlation(pair.field, pair.correlation));
          },
          [&](const PipelineJob& steps) { return any_plan(context.plan(steps.pipeline, steps.strides)); },
          [&](const auto& problem) { return any_plan(context.plan(problem)); }},
      job);
}

nb::object estimate_of(nb::handle given_job, nb::handle given_options) {
  const Job job = to_any_job(given_job);
  const Options options = to_options(given_options);
  return to_python(without_gil([&] {
    const auto* steps = std::get_if<PipelineJob>(&job);
    return steps != nullptr ? estimate(steps->pipeline, options) : estimate(std::get<Problem>(job), options);
  }));
}

using Addresses = std::vector<std::uintptr_t>;

template <class Pointer>
std::vector<Pointer> to_pointers(const Addresses& addresses) {
  std::vector<Pointer> pointers;
  pointers.reserve(addresses.size());
  for (const std::uintptr_t address : addresses) pointers.emplace_back(to_address(address));
  return pointers;
}

nb::object execute(const Held<AnyPlan>& plan, const Addresses& inputs, const Addresses& outputs,
                   nb::handle progress) {
  const Finding found = without_gil([&] {
    return plan->execute(to_pointers<Input>(inputs), to_pointers<Output>(outputs), to_monitor(progress));
  });
  return std::visit(Overloaded{[](std::monostate) -> nb::object { return nb::none(); },
                               [](const auto& result) { return to_python(result); }},
                    found);
}

void enqueue(const Held<AnyPlan>& plan, const Addresses& inputs, const Addresses& outputs,
             std::uintptr_t stream) {
  without_gil(
      [&] { plan->enqueue(to_pointers<Input>(inputs), to_pointers<Output>(outputs), to_address(stream)); });
}

nb::tuple parts_of(const std::vector<ArrayLayout>& arrays) {
  nb::list parts;
  for (const ArrayLayout& array : arrays) {
    parts.append(result_class("Part")(name_of(array.type), to_tuple(array.box.begin),
                                      to_tuple(array.box.shape()), to_tuple(array.strides)));
  }
  return nb::tuple(parts);
}

const MpiCalls& mpi_calls() {
  const void* calls = PyCapsule_Import(MpiCalls::name, 0);
  if (calls == nullptr) throw nb::python_error();
  return *static_cast<const MpiCalls*>(calls);
}

using Bounds = std::optional<std::pair<Shape, Shape>>;

/// Converted apart from the collective call, so that the ranks can first agree that none of them failed.
struct RankJob {
  Job job;
  RankBoxes boxes;

  RankJob(nb::handle given, nb::handle layout) : job(to_any_job(given)) {
    if (const auto box = get<Bounds>(layout, "first")) boxes.first = {box->first, box->second};
    if (const auto box = get<Bounds>(layout, "second")) boxes.second = {box->first, box->second};
    boxes.transposed = get<bool>(layout, "transposed");
  }
};

void bind_ranks(nb::module_& module) {
  nb::class_<RankJob>(module, "RankJob").def(nb::init<nb::handle, nb::handle>());
  module.def("check_options", [](nb::handle options) { to_options(options); });
  module.def(
      "share_node",
      [](int communicator, nb::handle given) {
        const Options options = to_options(given);
        const MpiCalls& calls = mpi_calls();
        const Options shared = without_gil([&] { return calls.share_node(communicator, options); });
        return nb::make_tuple(name_of(shared.backend), shared.gpu, shared.threads, shared.device_memory,
                              shared.host_memory);
      },
      Guard());
  module.def(
      "plan_across",
      [](const Held<Context>& context, int communicator, const RankJob& part) {
        const MpiCalls& calls = mpi_calls();
        return Held(without_gil([&] { return calls.plan(*context, communicator, part.job, part.boxes); }));
      },
      Guard());
  module.def("slab", [](const Shape& shape, int rank, int ranks, int axis) {
    const Box box = mpi_calls().slab(shape, rank, ranks, axis);
    return std::pair(box.begin, box.end);
  });
  module.def("pencil", [](const Shape& shape, int rank, int ranks, int axis, int rows) {
    const Box box = mpi_calls().pencil(shape, rank, ranks, axis, rows);
    return std::pair(box.begin, box.end);
  });
}

void bind_context(nb::module_& module) {
  nb::class_<Held<Context>>(module, "Context")
      .def(
          "__init__",
          [](Held<Context>* self, nb::handle given) {
            const Options options = to_options(given);
            new (self) Held(without_gil([&] { return Context(options); }));
          },
          Guard())
      .def(
          "plan",
          [](const Held<Context>& self, nb::handle given) {
            const Job job = to_any_job(given);
            return Held(without_gil([&] { return plan_in(*self, job); }));
          },
          Guard())
      .def(
          "memory",
          [](const Held<Context>& self) { return to_python(without_gil([&] { return self->memory(); })); },
          Guard())
      .def(
          "device",
          [](const Held<Context>& self) {
            const Options options = without_gil([&] { return self->options(); });
            return nb::make_tuple(name_of(options.backend), options.gpu);
          },
          Guard());
}

}  // namespace

void bind_plans(nb::module_& module) {
  bind_context(module);
  nb::class_<Held<AnyPlan>>(module, "Plan")
      .def(
          "report", [](const Held<AnyPlan>& self) { return to_python(self->report); }, Guard())
      .def(
          "inputs", [](const Held<AnyPlan>& self) { return parts_of(self->arrays.inputs); }, Guard())
      .def(
          "outputs", [](const Held<AnyPlan>& self) { return parts_of(self->arrays.outputs); }, Guard())
      .def("execute", execute, nb::arg(), nb::arg(), nb::arg().none(), Guard())
      .def("enqueue", enqueue, Guard());
  nb::class_<PipelineBuilder>(module, "PipelineBuilder")
      .def(nb::init<nb::handle>())
      .def("add", &PipelineBuilder::add, Guard())
      .def("spectrum_shape",
           [](const PipelineBuilder& self) { return to_tuple(self.pipeline().spectrum_shape()); });
  module.def("estimate", estimate_of, Guard());
  module.def(
      "output_shape",
      [](nb::handle job) {
        return to_tuple(is_a(job, "Problem") ? to_problem(job).output_shape()
                                             : to_sequence(job).output_shape());
      },
      Guard());
  bind_ranks(module);
}

}  // namespace bigfft::python
