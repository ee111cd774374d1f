// bigfft._native: the library's calls on bare addresses. The Python layer vouches for the arrays behind them.
#include <nanobind/ndarray.h>
#include <unistd.h>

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
  T* operator->() const { return object_.get(); }

 private:
  std::unique_ptr<T> object_;
  pid_t process_ = getpid();
};

/// Read-only or not, on any device.
using Tensor = nb::ndarray<nb::ro>;

void* address_in(const nb::int_& number) { return PyLong_AsVoidPtr(number.ptr()); }

void translate(const std::exception_ptr& thrown, void* /*payload*/) {
  const Counted call;
  const auto raise = [](PyObject* kind, const std::exception& error) {
    // A message may quote a path that is not UTF-8.
    PyErr_SetObject(kind, nb::steal(PyUnicode_DecodeFSDefault(error.what())).ptr());
  };
  try {
    std::rethrow_exception(thrown);
  } catch (const BudgetTooSmall& error) {
    const nb::object kind = result_class("BudgetTooSmall");
    const char* budget = error.budget() == Budget::device ? "device_memory" : "host_memory";
    PyErr_SetObject(kind.ptr(), kind(error.what(), budget, error.smallest()).ptr());
  } catch (const InvalidArgument& error) {
    raise(PyExc_ValueError, error);
  } catch (const OutOfMemory& error) {
    raise(PyExc_MemoryError, error);
  } catch (const IoError& error) {
    raise(PyExc_OSError, error);
  } catch (const Error& error) {
    raise(PyExc_RuntimeError, error);
  }
}

nb::object plan(const Held<Context>& context, nb::handle job) {
  if (is_a(job, "Problem")) {
    const Problem problem = to_problem(job);
    return nb::cast(Held(without_gil([&] { return context->plan(problem); })));
  }
  if (is_a(job, "Pipeline")) {
    const Pipeline pipeline = to_pipeline(job);
    const PipelineStrides strides = to_strides(job);
    return nb::cast(Held(without_gil([&] { return context->plan(pipeline, strides); })));
  }
  const Field field = to_field(job.attr("field"));
  if (is_a(job, "Spectrum")) {
    const Shells shells{get<Index>(job, "bins")};
    return nb::cast(Held(without_gil([&] { return context->plan_spectrum(field, shells); })));
  }
  const Operation operation = to_operation(job.attr("operation"));
  return nb::cast(Held(without_gil([&] { return context->plan(field, operation); })));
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
      .def("plan", plan, Guard())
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

void bind_plans(nb::module_& module) {
  nb::class_<Held<Plan>>(module, "Plan")
      .def(
          "report", [](const Held<Plan>& self) { return to_python(self->report()); }, Guard())
      .def(
          "execute",
          [](const Held<Plan>& self, const nb::int_& input, const nb::int_& output, nb::handle progress) {
            const void* from = address_in(input);
            void* to = address_in(output);
            without_gil([&] { self->execute(from, to, to_monitor(progress)); });
          },
          nb::arg(), nb::arg(), nb::arg().none(), Guard());
  nb::class_<PipelineBuilder>(module, "PipelineBuilder")
      .def(nb::init<nb::handle>())
      .def("add", &PipelineBuilder::add, Guard())
      .def("spectrum_shape",
           [](const PipelineBuilder& self) { return to_tuple(self.pipeline().spectrum_shape()); });
  nb::class_<Held<PipelinePlan>>(module, "PipelinePlan")
      .def(
          "report", [](const Held<PipelinePlan>& self) { return to_python(self->report()); }, Guard())
      .def(
          "execute",
          [](const Held<PipelinePlan>& self, const std::vector<std::uintptr_t>& inputs,
             const std::vector<std::uintptr_t>& outputs, nb::handle progress) {
            without_gil([&] {
              self->execute(to_pointers<Input>(inputs), to_pointers<Output>(outputs), to_monitor(progress));
            });
          },
          nb::arg(), nb::arg(), nb::arg().none(), Guard());
  nb::class_<Held<SpectrumPlan>>(module, "SpectrumPlan")
      .def(
          "execute",
          [](const Held<SpectrumPlan>& self, const nb::int_& input, nb::handle progress) {
            const void* from = address_in(input);
            return to_python(without_gil([&] { return self->execute(from, to_monitor(progress)); }));
          },
          nb::arg(), nb::arg().none(), Guard());
}

/// Consumes a DLPack capsule. The last item keeps the memory alive.
nb::tuple unpack(const Tensor& tensor) {
  Shape shape;
  Shape byte_strides;
  for (std::size_t axis = 0; axis < tensor.ndim(); ++axis) {
    shape.push_back(static_cast<Index>(tensor.shape(axis)));
    byte_strides.push_back(static_cast<Index>(tensor.stride(axis) * tensor.itemsize()));
  }
  const auto release = [](void* kept) noexcept { delete static_cast<Tensor*>(kept); };
  return nb::make_tuple(reinterpret_cast<std::uintptr_t>(tensor.data()), to_tuple(shape),
                        to_tuple(byte_strides), tensor.dtype().code, tensor.dtype().bits,
                        nb::capsule(new Tensor(tensor), release));
}

auto pinned_bytes(Index count) {
  using Owner = std::shared_ptr<void>;
  const Owner memory = without_gil([&] { return allocate_pinned(count); });
  const nb::capsule owner(new Owner(memory), [](void* kept) noexcept { delete static_cast<Owner*>(kept); });
  return nb::ndarray<nb::numpy, std::uint8_t>(memory.get(), {static_cast<std::size_t>(count)}, owner);
}

void bind_functions(nb::module_& module) {
  module.def(
      "estimate",
      [](nb::handle job, nb::handle given) {
        const Options options = to_options(given);
        if (is_a(job, "Pipeline")) {
          const Pipeline pipeline = to_pipeline(job);
          return to_python(without_gil([&] { return estimate(pipeline, options); }));
        }
        const Problem problem = to_problem(job);
        return to_python(without_gil([&] { return estimate(problem, options); }));
      },
      Guard());
  module.def("unpack", unpack);
  module.def("unpack_writable", [](const nb::ndarray<>& tensor) { return unpack(Tensor(tensor)); });
  module.def("pinned_bytes", pinned_bytes, Guard());
  module.def("next_fast_size", next_fast_size, nb::arg("length"),
             "The nearest length at or above this one with no prime factor over 7.");
  module.def("previous_fast_size", previous_fast_size, nb::arg("length"),
             "The nearest length at or below this one with no prime factor over 7.");
  module.def(
      "gpu_count", [] { return without_gil(gpu_count); }, Guard(),
      "The GPUs that the CUDA back end can use.");
  module.def("version", version);
}

}  // namespace
}  // namespace bigfft::python

NB_MODULE(_native, module) {  // NOLINT(performance-unnecessary-value-param)
  using namespace bigfft::python;
  // Plans in global variables are still alive when the interpreter ends.
  nb::set_leak_warnings(false);
  nb::register_exception_translator(translate);
  bind_calls(module);
  bind_context(module);
  bind_plans(module);
  bind_functions(module);
#ifdef BIGFFT_FILES
  bind_files(module);
#endif
}
