// bigfft._native_mpi: all that links MPI, so that the rest of the package imports without it.
#include <Python.h>

#include <bigfft/mpi.hpp>

#include "mpi_calls.hpp"

namespace bigfft::python {
namespace {

MPI_Comm communicator_of(int handle) {
  int started = 0;
  MPI_Initialized(&started);
  if (started == 0)
    throw InvalidArgument("the MPI that bigfft was built with is not running; does mpi4py use another?");
  return MPI_Comm_f2c(handle);
}

Options share_node(int handle, const Options& options) {
  return mpi::share_node(communicator_of(handle), options);
}

Plan plan_across(Context& context, int handle, const Task& task, const RankBoxes& boxes) {
  MPI_Comm ranks = communicator_of(handle);
  const auto* pipeline = task.operation.as<Pipeline>();
  if (pipeline == nullptr)
    return mpi::Plan(context, ranks, task, {boxes.first, boxes.second, boxes.transposed});
  PipelineStrides strides;
  for (const Port& port : task.inputs) strides.inputs.push_back(port.strides);
  for (const Port& port : task.outputs) strides.outputs.push_back(port.strides);
  return mpi::PipelinePlan(context, ranks, *pipeline, {boxes.first, boxes.second, boxes.transposed}, strides);
}

Report estimate_across(int handle, const Task& task, const Options& options, const RankBoxes& boxes) {
  return mpi::estimate(communicator_of(handle), task, share_node(handle, options),
                       {boxes.first, boxes.second, boxes.transposed});
}

MpiCalls calls{share_node, plan_across, estimate_across, mpi::slab, mpi::pencil};
PyModuleDef definition{
    PyModuleDef_HEAD_INIT, "_native_mpi", nullptr, -1, nullptr, nullptr, nullptr, nullptr, nullptr};

}  // namespace
}  // namespace bigfft::python

PyMODINIT_FUNC PyInit__native_mpi() {  // NOLINT(bugprone-reserved-identifier, readability-identifier-naming)
  using namespace bigfft::python;
  PyObject* module = PyModule_Create(&definition);
  if (module == nullptr) return nullptr;
  PyObject* capsule = PyCapsule_New(&calls, MpiCalls::name, nullptr);
  if (PyModule_AddObjectRef(module, "calls", capsule) != 0) Py_CLEAR(module);
  Py_XDECREF(capsule);
  return module;
}
