// bigfft._native_mpi: all that links MPI, so that the rest of the package imports without it.
#include <Python.h>

#include <bigfft/mpi.hpp>

#include "any_plan.hpp"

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

AnyPlan plan_across(Context& context, int handle, const Job& job, const RankBoxes& boxes) {
  MPI_Comm ranks = communicator_of(handle);
  const mpi::Layout layout{boxes.first, boxes.second, boxes.transposed};
  return std::visit(
      Overloaded{
          [&](const Problem& problem) { return any_plan(mpi::Plan(context, ranks, problem, layout)); },
          [&](const Fused& fused) {
            return any_plan(mpi::Plan(context, ranks, fused.field, fused.operation, layout));
          },
          [&](const Spectrum& spectrum) {
            return any_plan(mpi::SpectrumPlan(context, ranks, spectrum.field, spectrum.shells, layout));
          },
          [&](const CorrelationJob& pair) {
            return any_plan(mpi::CorrelationPlan(context, ranks, pair.field, pair.correlation, layout));
          },
          [&](const PipelineJob& steps) {
            return any_plan(mpi::PipelinePlan(context, ranks, steps.pipeline,
                                              {boxes.first, boxes.second, boxes.transposed}, steps.strides));
          },
          [](const Sequence&) -> AnyPlan { throw InvalidArgument("a sequence has no plan across ranks"); }},
      job);
}

MpiCalls calls{share_node, plan_across, mpi::slab, mpi::pencil};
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
