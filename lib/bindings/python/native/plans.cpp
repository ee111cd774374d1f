// Contexts and plans, on bare addresses. The Python layer vouches for the arrays behind them.
#include <unistd.h>

#include "mpi_calls.hpp"
#include "stores.hpp"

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

/// Each array is an address or a store.
template <class Pointer>
std::vector<Pointer> to_pointers(const nb::list& arrays, const std::vector<ArrayLayout>& layouts,
                                 BorrowedStores& stores) {
  std::vector<Pointer> pointers;
  pointers.reserve(layouts.size());
  for (const nb::handle array : arrays) {
    if (nb::isinstance<nb::int_>(array)) {
      pointers.emplace_back(to_address(nb::cast<std::uintptr_t>(array)));
    } else {
      pointers.emplace_back(
          stores.try_emplace(array.ptr(), array, layouts.at(pointers.size()).type).first->second);
    }
  }
  return pointers;
}

struct Arguments {
  BorrowedStores stores;
  std::vector<Input> inputs;
  std::vector<Output> outputs;

  Arguments(const Plan& plan, const nb::list& sources, const nb::list& targets)
      : inputs(to_pointers<Input>(sources, plan.arrays().inputs, stores)),
        outputs(to_pointers<Output>(targets, plan.arrays().outputs, stores)) {}
};

/// Returns only the results and messages, as a whole report would take longer than a small transform.
nb::tuple execute(const Held<Plan>& plan, const nb::list& inputs, const nb::list& outputs,
                  nb::handle progress) {
  const Arguments given(*plan, inputs, outputs);
  const Report report =
      without_gil([&] { return plan->execute(given.inputs, given.outputs, to_monitor(progress)); });
  return nb::make_tuple(to_python(report.results), to_tuple(report.messages));
}

void enqueue(const Held<Plan>& plan, const nb::list& inputs, const nb::list& outputs, std::uintptr_t stream) {
  const Arguments given(*plan, inputs, outputs);
  without_gil([&] { plan->enqueue(given.inputs, given.outputs, to_address(stream)); });
}

const MpiCalls& mpi_calls() {
  const void* calls = PyCapsule_Import(MpiCalls::name, 0);
  if (calls == nullptr) throw nb::python_error();
  return *static_cast<const MpiCalls*>(calls);
}

RankBoxes to_boxes(nb::handle given) {
  const auto box = [&](const char* name) {
    const auto bounds = get<std::optional<std::pair<Shape, Shape>>>(given, name);
    return bounds ? std::optional(Box{bounds->first, bounds->second}) : std::nullopt;
  };
  return {box("first"), box("second"), get<bool>(given, "transposed")};
}

void bind_ranks(nb::module_& module) {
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
      [](const Held<Context>& context, int communicator, const Task& task, nb::handle given) {
        const RankBoxes boxes = to_boxes(given);
        const MpiCalls& calls = mpi_calls();
        return Held(without_gil([&] { return calls.plan(*context, communicator, task, boxes); }));
      },
      Guard());
  module.def(
      "estimate_across",
      [](int communicator, const Task& task, nb::handle given_options, nb::handle given_boxes) {
        const Options options = to_options(given_options);
        const RankBoxes boxes = to_boxes(given_boxes);
        const MpiCalls& calls = mpi_calls();
        return to_python(without_gil([&] { return calls.estimate(communicator, task, options, boxes); }));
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
          [](const Held<Context>& self, const Task& task) {
            return Held(without_gil([&] { return self->plan(task); }));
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
  nb::class_<Held<Plan>>(module, "Plan")
      .def(
          "report", [](const Held<Plan>& self) { return to_python(self->report()); }, Guard())
      .def(
          "inputs", [](const Held<Plan>& self) { return to_tuple(self->arrays().inputs); }, Guard())
      .def(
          "outputs", [](const Held<Plan>& self) { return to_tuple(self->arrays().outputs); }, Guard())
      .def(
          "with_numbers",
          [](const Held<Plan>& self, nb::handle numbers) { return Held(self->with(numbers_of(numbers))); },
          Guard())
      .def("execute", execute, nb::arg(), nb::arg(), nb::arg().none(), Guard())
      .def("enqueue", enqueue, Guard());
  bind_ranks(module);
}

}  // namespace bigfft::python
