// bigfft._native: the library's calls, as the Python layer needs them.
#include <nanobind/ndarray.h>

#include <cerrno>

#include "convert.hpp"

namespace bigfft::python {
namespace {

/// Read-only or not, on any device.
using Tensor = nb::ndarray<nb::ro>;

void translate(const std::exception_ptr& thrown, void* /*payload*/) {
  const Counted call;
  const auto raise = [](PyObject* kind, const std::exception& error) {
    PyErr_SetObject(kind, to_message(error.what()).ptr());
  };
  try {
    std::rethrow_exception(thrown);
  } catch (const BudgetTooSmall& error) {
    const nb::object kind = result_class("BudgetTooSmall");
    const char* budget = error.budget() == Budget::device ? "device_memory" : "host_memory";
    PyErr_SetObject(kind.ptr(), kind(to_message(error.what()), budget, error.smallest()).ptr());
  } catch (const OutputExists& error) {
    const nb::object path = nb::steal(PyUnicode_DecodeFSDefault(error.path().c_str()));
    PyErr_SetObject(PyExc_FileExistsError,
                    nb::make_tuple(EEXIST, "File exists, and only force=True replaces it", path).ptr());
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
  bind_tasks(module);
  bind_plans(module);
  bind_recycling(module);
  bind_functions(module);
#ifdef BIGFFT_FILES
  bind_files(module);
  bind_labels(module);
#endif
}
